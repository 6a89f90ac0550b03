#include "daemon/store/log.h"

#include "daemon/store/sql.h"

Status store_keep(Store *store, const Record *record, Error *error) {
    if (record->size == 0)
        return EXECUTE(store, error, "DELETE FROM records WHERE owner = ? AND key = ?", TEXT(record->owner),
                       TEXT(record->key));
    AUTO_BYTES packed = bytes_compressed(record->bytes, record->size);
    return EXECUTE(store, error,
                   "INSERT INTO records VALUES(?1, ?2, ?3) ON CONFLICT DO UPDATE SET bytes = ?3 WHERE bytes <> ?3",
                   TEXT(record->owner), TEXT(record->key), BLOB(packed));
}

Status store_recall(Store *store, const char *owner, RecordVisitor *visit, void *context, Error *error) {
    return store_recall_prefix(store, owner, "", visit, context, error);
}

Status store_recall_prefix(Store *store, const char *owner, const char *prefix, RecordVisitor *visit, void *context,
                           Error *error) {
    AUTO(Query)
    query = QUERY(store,
                  "SELECT * FROM records WHERE (?1 IS NULL OR owner = ?1) AND substr(key, 1, length(?2)) = ?2"
                  " ORDER BY rowid",
                  TEXT(owner), TEXT(prefix));
    AUTO_BYTES bytes = {0};
    while (query_next(query) && query_document(query, 2, &bytes))
        visit(context, &(Record){query_text(query, 0), query_text(query, 1), bytes.items, bytes.count});
    return query_status(query, error);
}

Status store_saved_state(Store *store, const char *owner, json_t **state, Error *error) {
    AUTO(Query) query = QUERY(store, "SELECT bytes FROM records WHERE owner = ? AND key = 'state'", TEXT(owner));
    AUTO_BYTES bytes = {0};
    const bool found = query_next(query) && query_document(query, 0, &bytes);
    TRY(query_status(query, error));
    *state = found ? json_loadb((const char *)bytes.items, bytes.count, 0, NULL) : NULL;
    return OK;
}

Status store_event_add(Store *store, Time time, const json_t *event, Error *error) {
    AUTO_BYTES packed = json_compressed(event);
    return EXECUTE(store, error, "INSERT INTO events VALUES(?, ?)", INTEGER(time), BLOB(packed));
}

Status store_events(Store *store, Time from, Time to, EventVisitor *visit, void *context, Error *error) {
    AUTO(Query)
    query = QUERY(store, "SELECT time, json FROM events WHERE time BETWEEN ? AND ? ORDER BY time, rowid", INTEGER(from),
                  INTEGER(to));
    while (query_next(query)) {
        AUTO(json_t) event = query_json(query, 1);
        if (event)
            visit(context, query_integer(query, 0), event);
    }
    return query_status(query, error);
}

Status store_start_add(Store *store, const Start *start, Error *error) {
    if (!start->config_text)
        return EXECUTE(store, error,
                       "INSERT INTO starts SELECT ?, ?, config_text FROM starts ORDER BY rowid DESC LIMIT 1",
                       INTEGER(start->time), TEXT(start->config_path));
    AUTO_BYTES packed = bytes_compressed(start->config_text, strlen(start->config_text));
    return EXECUTE(store, error, "INSERT INTO starts VALUES(?, ?, ?)", INTEGER(start->time), TEXT(start->config_path),
                   BLOB(packed));
}

Status store_starts(Store *store, size_t latest, StartVisitor *visit, void *context, Error *error) {
    AUTO(Query) query =
        QUERY(store,
              "SELECT * FROM starts WHERE rowid IN (SELECT rowid FROM starts ORDER BY rowid DESC LIMIT ?)"
              " ORDER BY rowid",
              INTEGER(MIN(latest, INT64_MAX)));
    AUTO_BYTES text = {0};
    while (query_next(query) && query_document(query, 2, &text))
        visit(context, &(Start){query_integer(query, 0), query_text(query, 1), (const char *)text.items});
    return query_status(query, error);
}
