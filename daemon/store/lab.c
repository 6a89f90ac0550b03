#include "daemon/store/lab.h"

#include <inttypes.h>

#include "daemon/store/sql.h"

#define SELECT_ENTRIES                                                                                                 \
    "SELECT id, replaces, monitor, sampled, reported, value, specimens, standing, product, sample_id, author, note"    \
    " FROM lab "

enum { STANDING_COUNT = LAB_UNDONE + 1 };

static size_t read_specimens(const Query *query, int column, double specimens[MAX_SPECIMENS]) {
    size_t size;
    const void *bytes = query_blob(query, column, &size);
    const size_t count = MIN(size / sizeof(double), MAX_SPECIMENS);
    memcpy(specimens, bytes, count * sizeof(double));
    return count;
}

static LabResult read_entry(Query *query, const Config *config) {
    LabResult result = {.id = query_integer(query, 0),
                        .replaces = query_integer(query, 1),
                        .monitor = config_find_monitor(config, query_text(query, 2)),
                        .sampled = query_integer(query, 3),
                        .reported = query_integer(query, 4),
                        .value = query_real(query, 5),
                        .standing = (LabStanding)query_choice(query, 7, STANDING_COUNT)};
    result.specimen_count = read_specimens(query, 6, result.specimens);
    QUERY_COPY_TEXT(query, 8, result.product);
    QUERY_COPY_TEXT(query, 9, result.sample_id);
    QUERY_COPY_TEXT(query, 10, result.author);
    QUERY_COPY_TEXT(query, 11, result.note);
    return result;
}

static Status refuse_unknown(int64_t id, Error *error) {
    return refuse(error, "there is no lab result %" PRId64, id);
}

static Status record_standing(Store *store, int64_t id, LabStanding before, LabStanding after, Time now,
                              const char *author, Error *error) {
    TRY(EXECUTE(store, error, "UPDATE lab SET standing = ? WHERE id = ?", INTEGER(after), INTEGER(id)));
    return EXECUTE(store, error, "INSERT INTO lab_changes VALUES(?, ?, ?, ?, ifnull(?, ''))", INTEGER(id), INTEGER(now),
                   INTEGER(before), INTEGER(after), TEXT(author));
}

static Status change_standing(Store *store, int64_t id, LabStanding standing, Time now, const char *author,
                              Error *error) {
    int64_t before = -1, successor = 0;
    TRY(SELECT_INTEGER(store, &before, error, "SELECT standing FROM lab WHERE id = ?", INTEGER(id)));
    if (before < 0)
        return refuse_unknown(id, error);
    if (before == LAB_CORRECTED) {
        TRY(SELECT_INTEGER(store, &successor, error, "SELECT id FROM lab WHERE replaces = ?", INTEGER(id)));
        return refuse(error, "lab result %" PRId64 " was already corrected by result %" PRId64, id, successor);
    }
    return before == standing ? OK : record_standing(store, id, (LabStanding)before, standing, now, author, error);
}

Status store_lab_set_standing(Store *store, int64_t id, LabStanding standing, Time now, const char *author,
                              Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, change_standing(store, id, standing, now, author, error), error);
}

static Status insert_entry(Store *store, const char *monitor, const LabResult *result, int64_t *id, Error *error) {
    if (result->replaces) {
        int64_t other = 0;
        TRY(SELECT_INTEGER(store, &other, error, "SELECT monitor <> ? FROM lab WHERE id = ?", TEXT(monitor),
                           INTEGER(result->replaces)));
        if (other)
            return refuse(error, "lab result %" PRId64 " is not one of %s", result->replaces, monitor);
        TRY(change_standing(store, result->replaces, LAB_CORRECTED, result->reported, result->author, error));
    }
    const SqlValue specimens = {SQLITE_BLOB, .bytes = result->specimens,
                                .size = result->specimen_count * sizeof(double)};
    return SELECT_INTEGER(store, id, error,
                          "INSERT INTO lab VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", TEXT(monitor),
                          INTEGER(result->replaces), INTEGER(result->sampled), INTEGER(result->reported),
                          REAL(result->value), specimens, INTEGER(result->standing), TEXT(result->product),
                          TEXT(result->sample_id), TEXT(result->author), TEXT(result->note));
}

Status store_lab_add(Store *store, const Config *config, LabResult *result, Error *error) {
    int64_t id = 0;
    TRY(store_begin(store, error));
    TRY(store_end(store, insert_entry(store, config->monitors.items[result->monitor].name, result, &id, error), error));
    result->id = id;
    return OK;
}

/* Twelve digits, so that 0.45 times 1000 is 450. */
static double converted(Linear conversion, double value) {
    return linear_is_same(conversion) ? value : strtod(number_rounded(linear_apply(conversion, value), 12).text, NULL);
}

Status store_lab_move(Store *store, const char *from, const char *to, Linear conversion, Error *error) {
    AUTO(Query) entries = QUERY(store, "SELECT id, value, specimens FROM lab WHERE monitor = ? ORDER BY id", TEXT(from));
    AUTO(Query) update = QUERY(store, "UPDATE lab SET monitor = ?, value = ?, specimens = ? WHERE id = ?");
    while (query_next(entries)) {
        double specimens[MAX_SPECIMENS];
        const size_t count = read_specimens(entries, 2, specimens);
        for (size_t i = 0; i < count; i++)
            specimens[i] = converted(conversion, specimens[i]);
        TRY(RUN_WITH(update, error, TEXT(to), REAL(converted(conversion, query_real(entries, 1))),
                     ((SqlValue){SQLITE_BLOB, .bytes = specimens, .size = count * sizeof(double)}),
                     INTEGER(query_integer(entries, 0))));
    }
    return query_status(entries, error);
}

static Status restore_corrected(Store *store, int64_t id, Time now, const char *author, Error *error) {
    int64_t before = LAB_ACCEPTED;
    TRY(SELECT_INTEGER(store, &before, error, "SELECT old_standing FROM lab_changes WHERE entry = ? ORDER BY rowid DESC",
                       INTEGER(id)));
    return record_standing(store, id, LAB_CORRECTED, (LabStanding)before, now, author, error);
}

/* Newest first, so that an entry which the import corrected itself is restored before it is taken back. One that a
 * later entry corrects stays, as that one stands for it. */
Status store_lab_undo(Store *store, int64_t first, int64_t last, Time now, const char *author, size_t *count,
                      Error *error) {
    for (int64_t id = last; id >= first && id > 0; id--) {
        AUTO(Query)
        entry = QUERY(store, "SELECT standing, replaces FROM lab WHERE id = ? AND author = 'import' AND standing <> ?",
                      INTEGER(id), INTEGER(LAB_CORRECTED));
        if (query_next(entry)) {
            const int64_t replaced = query_integer(entry, 1);
            TRY(record_standing(store, id, (LabStanding)query_integer(entry, 0), LAB_UNDONE, now, author, error));
            TRY(replaced ? restore_corrected(store, replaced, now, author, error) : OK);
            ++*count;
        }
        TRY(query_status(entry, error));
    }
    return OK;
}

Status store_lab_list(Store *store, const Config *config, LabQuery query, LabResults *results, Error *error) {
    /* Only the conditions in use are spelt out, so that SQLite picks the index that fits. */
    AUTO_FREE char *sql =
        text_format(SELECT_ENTRIES "WHERE (?7 = 0 OR standing <= ?6) %s %s %s %s ORDER BY reported, id",
                    query.monitor ? "AND monitor = ?1" : "", query.sample_id ? "AND sample_id = ?2" : "",
                    query.after_id ? "AND id > ?3" : "", query.from || query.to ? "AND sampled BETWEEN ?4 AND ?5" : "");
    AUTO(Query)
    entries = QUERY(store, sql, TEXT(query.monitor), TEXT(query.sample_id), INTEGER(query.after_id),
                    INTEGER(query.from ? query.from : NO_TIME), INTEGER(query.to ? query.to : NEVER), INTEGER(LAB_HELD),
                    INTEGER(query.current));
    while (query_next(entries))
        PUSH(*results, read_entry(entries, config));
    return query_status(entries, error);
}

Status store_lab_get(Store *store, const Config *config, int64_t id, LabResult *result, Error *error) {
    AUTO(Query) entry = QUERY(store, SELECT_ENTRIES "WHERE id = ?", INTEGER(id));
    const bool found = query_next(entry);
    if (found)
        *result = read_entry(entry, config);
    TRY(query_status(entry, error));
    return found ? OK : refuse_unknown(id, error);
}

Status store_lab_changes(Store *store, int64_t id, LabChanges *changes, Error *error) {
    AUTO(Query) query = QUERY(store, "SELECT * FROM lab_changes WHERE entry = ? ORDER BY rowid", INTEGER(id));
    while (query_next(query)) {
        LabChange change = {.id = query_integer(query, 0),
                            .time = query_integer(query, 1),
                            .before = (LabStanding)query_choice(query, 2, STANDING_COUNT),
                            .after = (LabStanding)query_choice(query, 3, STANDING_COUNT)};
        QUERY_COPY_TEXT(query, 4, change.author);
        PUSH(*changes, change);
    }
    return query_status(query, error);
}
