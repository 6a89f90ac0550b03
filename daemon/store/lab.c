#include "daemon/store/lab.h"

#include <inttypes.h>

#include "daemon/store/sql.h"

#define SELECT_ENTRIES                                                                                                 \
    "SELECT id, replaces, monitor, sampled, reported, value, specimens, standing, product, sample_id, author, note"    \
    " FROM lab "

enum { STANDING_COUNT = LAB_WITHDRAWN + 1 };

static LabResult read_entry(Query *query, const Config *config) {
    LabResult result = {.id = query_integer(query, 0),
                        .replaces = query_integer(query, 1),
                        .monitor = config_find_monitor(config, query_text(query, 2)),
                        .sampled = query_integer(query, 3),
                        .reported = query_integer(query, 4),
                        .value = query_real(query, 5),
                        .standing = (LabStanding)query_choice(query, 7, STANDING_COUNT)};
    size_t size;
    const void *specimens = query_blob(query, 6, &size);
    result.specimen_count = MIN(size / sizeof(double), MAX_SPECIMENS);
    memcpy(result.specimens, specimens, result.specimen_count * sizeof(double));
    QUERY_COPY_TEXT(query, 8, result.product);
    QUERY_COPY_TEXT(query, 9, result.sample_id);
    QUERY_COPY_TEXT(query, 10, result.author);
    QUERY_COPY_TEXT(query, 11, result.note);
    return result;
}

static Status refuse_unknown(int64_t id, Error *error) {
    return refuse(error, "there is no lab result %" PRId64, id);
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
    if (before == standing)
        return OK;
    TRY(EXECUTE(store, error, "UPDATE lab SET standing = ? WHERE id = ?", INTEGER(standing), INTEGER(id)));
    return EXECUTE(store, error, "INSERT INTO lab_changes VALUES(?, ?, ?, ?, ifnull(?, ''))", INTEGER(id), INTEGER(now),
                   INTEGER(before), INTEGER(standing), TEXT(author));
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
