#include "daemon/store/damage.h"

#include "daemon/store/raw.h"
#include "daemon/store/sql.h"

static void is_damaged(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    bool damaged = false;
    const void *bytes = sqlite3_value_blob(values[0]);
    read_block(bytes, (size_t)sqlite3_value_bytes(values[0]), &damaged);
    sqlite3_result_int(context, damaged);
}

static void add_function(Store *store) {
    sqlite3_create_function(store->database, "damaged", 1, SQLITE_UTF8, NULL, is_damaged, NULL, NULL);
}

Status store_count_damaged(Store *store, size_t *count, Error *error) {
    int64_t found = 0;
    add_function(store);
    TRY(SELECT_INTEGER(store, &found, error,
                       "SELECT (SELECT total(damaged(samples) + damaged(estimates)) FROM raw)"
                       " + (SELECT total(damaged(samples)) FROM means) + (SELECT total(damaged(samples)) FROM imported)"
                       " + (SELECT total(damaged(estimates)) FROM summaries)"));
    *count = (size_t)found;
    return OK;
}

/* The blocks from the span's start up to the first one that ends after it. */
#define IN_SPAN(table)                                                                                                 \
    " WHERE id BETWEEN ?1 AND ifnull((SELECT min(id) FROM " table " WHERE id > ?2), ?2) AND first <= ?2 AND "

Status store_drop_damaged(Store *store, Time from, Time to, size_t *count, Error *error) {
    static const char *const drops[] = {
        "UPDATE raw SET samples = iif(damaged(samples), ?3, samples), estimates = iif(damaged(estimates), ?4, "
        "estimates)" IN_SPAN("raw") "(damaged(samples) OR damaged(estimates))",
        "DELETE FROM means" IN_SPAN("means") "damaged(samples)",
        "DELETE FROM imported" IN_SPAN("imported") "damaged(samples)",
        ("DELETE FROM summaries WHERE monitor IN (SELECT id FROM monitors) AND last BETWEEN ?1 AND ?2 AND "
         "damaged(estimates)")};
    AUTO_BYTES no_samples = sample_block_pack(&(SampleRows){0}, 0, 0, NULL);
    AUTO_BYTES no_estimates = {0};
    put_checksum(&no_estimates);
    add_function(store);
    for (size_t i = 0; i < COUNT_OF(drops); i++) {
        TRY(i ? EXECUTE(store, error, drops[i], INTEGER(from), INTEGER(to))
              : EXECUTE(store, error, drops[i], INTEGER(from), INTEGER(to), BLOB(no_samples), BLOB(no_estimates)));
        *count += (size_t)sqlite3_changes(store->database);
    }
    return OK;
}
