#include "daemon/store/lab.h"

#include <inttypes.h>

#include "daemon/engine/lab/doubt.h"
#include "daemon/engine/lab/ledger.h"
#include "daemon/store/sql.h"

#define SELECT_ENTRIES                                                                                                 \
    "SELECT id, replaces, monitor, sampled, reported, value, specimens, standing, product, sample_id, author, note"    \
    ", unclear, doubt FROM lab "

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
    QUERY_COPY_TEXT(query, 12, result.unclear);
    QUERY_COPY_TEXT(query, 13, result.doubt);
    return result;
}

static Status refuse_unknown(int64_t id, Error *error) {
    return refuse(error, "there is no lab result %" PRId64, id);
}

static Status record_standing(Store *store, int64_t id, LabStanding before, LabStanding after, Time now,
                              const char *author, const char *note, Error *error) {
    TRY(EXECUTE(store, error, "UPDATE lab SET standing = ? WHERE id = ?", INTEGER(after), INTEGER(id)));
    return EXECUTE(store, error, "INSERT INTO lab_changes VALUES(?, ?, ?, ?, ifnull(?, ''), ifnull(?, ''))",
                   INTEGER(id), INTEGER(now), INTEGER(before), INTEGER(after), TEXT(author), TEXT(note));
}

static Status change_standing(Store *store, int64_t id, LabStanding standing, Time now, const char *author,
                              const char *note, Error *error) {
    int64_t before = -1, successor = 0;
    TRY(SELECT_INTEGER(store, &before, error, "SELECT standing FROM lab WHERE id = ?", INTEGER(id)));
    if (before < 0)
        return refuse_unknown(id, error);
    if (before == LAB_CORRECTED) {
        TRY(SELECT_INTEGER(store, &successor, error, "SELECT id FROM lab WHERE replaces = ?", INTEGER(id)));
        return refuse(error, "lab result %" PRId64 " was already corrected by result %" PRId64, id, successor);
    }
    return before == standing ? OK
                              : record_standing(store, id, (LabStanding)before, standing, now, author, note, error);
}

Status store_lab_set_standing(Store *store, int64_t id, LabStanding standing, Time now, const char *author,
                              const char *note, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, change_standing(store, id, standing, now, author, note, error), error);
}

static Status insert_entry(Store *store, const char *monitor, const LabResult *result, int64_t *id, Error *error) {
    if (result->replaces) {
        int64_t other = 0;
        TRY(SELECT_INTEGER(store, &other, error, "SELECT monitor <> ? FROM lab WHERE id = ?", TEXT(monitor),
                           INTEGER(result->replaces)));
        if (other)
            return refuse(error, "lab result %" PRId64 " is not one of %s", result->replaces, monitor);
        TRY(change_standing(store, result->replaces, LAB_CORRECTED, result->reported, result->author, NULL, error));
    }
    const SqlValue specimens = {SQLITE_BLOB, .bytes = result->specimens,
                                .size = result->specimen_count * sizeof(double)};
    return SELECT_INTEGER(
        store, id, error, "INSERT INTO lab VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        TEXT(monitor), INTEGER(result->replaces), INTEGER(result->sampled), INTEGER(result->reported),
        REAL(result->value), specimens, INTEGER(result->standing), TEXT(result->product), TEXT(result->sample_id),
        TEXT(result->author), TEXT(result->note), TEXT(result->unclear), TEXT(result->doubt));
}

Status store_lab_add(Store *store, const Config *config, LabResult *result, Error *error) {
    int64_t id = 0;
    TRY(store_begin(store, error));
    TRY(store_end(store, insert_entry(store, config->monitors.items[result->monitor].name, result, &id, error), error));
    result->id = id;
    return OK;
}

static Status insert_entries(Store *store, const Config *config, LabResults *entries, const char *request,
                             Error *error) {
    for (LabResult *entry = entries->items; entry < entries->items + entries->count; entry++) {
        if (entry->replaces < 0)
            entry->replaces = entries->items[-1 - entry->replaces].id;
        TRY(insert_entry(store, config->monitors.items[entry->monitor].name, entry, &entry->id, error));
        if (request)
            TRY(EXECUTE(store, error, "INSERT INTO lab_requests VALUES(?, ?)", TEXT(request), INTEGER(entry->id)));
    }
    return OK;
}

Status store_lab_enter(Store *store, const Config *config, LabResults *entries, const char *request, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, insert_entries(store, config, entries, request, error), error);
}

/* Twelve digits, so that 0.45 times 1000 is 450. */
static double converted(Linear conversion, double value) {
    if (isnan(value) || linear_is_same(conversion))
        return value;
    return strtod(number_rounded(linear_apply(conversion, value), 12).text, NULL);
}

Status store_lab_move(Store *store, const char *from, const char *to, Linear conversion, Error *error) {
    AUTO(Query) entries =
        QUERY(store, "SELECT id, value, specimens FROM lab WHERE monitor = ? ORDER BY id", TEXT(from));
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
    TRY(SELECT_INTEGER(store, &before, error,
                       "SELECT old_standing FROM lab_changes WHERE entry = ? ORDER BY rowid DESC", INTEGER(id)));
    return record_standing(store, id, LAB_CORRECTED, (LabStanding)before, now, author, NULL, error);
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
            TRY(record_standing(store, id, (LabStanding)query_integer(entry, 0), LAB_UNDONE, now, author, NULL, error));
            TRY(replaced ? restore_corrected(store, replaced, now, author, error) : OK);
            ++*count;
        }
        TRY(query_status(entry, error));
    }
    return OK;
}

Status store_lab_list(Store *store, const Config *config, LabQuery query, LabResults *results, Error *error) {
    const char *period =
        query.or_reported_from
            ? "AND sampled IN (SELECT sampled FROM lab WHERE sampled BETWEEN ?4 AND ?5 OR reported >= ?9)"
            : "AND sampled BETWEEN ?4 AND ?5";
    /* Only the conditions in use are spelt out, so that SQLite picks the index that fits. */
    AUTO_FREE char *sql =
        text_format(SELECT_ENTRIES "WHERE (?7 = 0 OR standing <= ?6) AND (?8 IS NULL OR ?8 <> '') AND ?9 >= 0 %s %s %s "
                                   "%s %s ORDER BY reported, id",
                    query.monitor ? "AND monitor = ?1" : "", query.sample_id ? "AND sample_id = ?2" : "",
                    query.after_id ? "AND id > ?3" : "", query.from || query.to ? period : "",
                    query.request ? "AND id IN (SELECT entry FROM lab_requests WHERE request = ?8)" : "");
    AUTO(Query)
    entries = QUERY(store, sql, TEXT(query.monitor), TEXT(query.sample_id), INTEGER(query.after_id),
                    INTEGER(query.from ? query.from : NO_TIME), INTEGER(query.to ? query.to : NEVER), INTEGER(LAB_HELD),
                    INTEGER(query.current), TEXT(query.request), INTEGER(query.or_reported_from));
    while (query_next(entries))
        PUSH(*results, read_entry(entries, config));
    return query_status(entries, error);
}

static int compare_ids(const void *left, const void *right) {
    const LabResult *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void sort_by_id_once_each(LabResults *results) {
    size_t kept = 0;
    if (results->count)
        qsort(results->items, results->count, sizeof(LabResult), compare_ids);
    for (size_t i = 0; i < results->count; i++)
        if (!kept || results->items[i].id != results->items[kept - 1].id)
            results->items[kept++] = results->items[i];
    results->count = kept;
}

Status store_lab_around(Store *store, const Config *config, const LabResults *results, Duration reach,
                        LabResults *record, Error *error) {
    AUTO_FREE bool *wanted = NEW(bool, config->lines.count + config->monitors.count);
    Time from = NEVER, to = NO_TIME;
    for (const LabResult *result = results->items; result < results->items + results->count; result++) {
        wanted[sample_source(config, result->monitor)] = true;
        from = MIN(from, result->sampled - reach);
        to = MAX(to, result->sampled + reach);
    }
    for (size_t i = 0; i < config->monitors.count; i++) {
        if (config->monitors.items[i].kind != MONITOR_LAB || !wanted[sample_source(config, i)])
            continue;
        AUTO(Query)
        entries =
            QUERY(store,
                  SELECT_ENTRIES "WHERE id IN (SELECT id FROM lab WHERE monitor = ?1 AND sampled BETWEEN ?2 AND ?3"
                                 " UNION SELECT * FROM (SELECT id FROM lab WHERE monitor = ?1 AND standing = ?4"
                                 " ORDER BY id DESC LIMIT ?5))",
                  TEXT(config->monitors.items[i].name), INTEGER(from), INTEGER(to), INTEGER(LAB_ACCEPTED),
                  INTEGER(MOST_WITNESSES + 1));
        while (query_next(entries))
            PUSH(*record, read_entry(entries, config));
        TRY(query_status(entries, error));
    }
    sort_by_id_once_each(record);
    return OK;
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
        QUERY_COPY_TEXT(query, 5, change.note);
        PUSH(*changes, change);
    }
    return query_status(query, error);
}
