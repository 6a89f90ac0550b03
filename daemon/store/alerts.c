#include "daemon/store/alerts.h"

#include "daemon/store/sql.h"

Status store_alert_add(Store *store, const AlertEvent *event, Error *error) {
    return EXECUTE(store, error, "INSERT INTO alerts VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   INTEGER(event->time), INTEGER(event->since), INTEGER(event->kind), INTEGER(event->change),
                   INTEGER(event->subject_type), INTEGER(event->priority), INTEGER(event->shelved), REAL(event->value),
                   REAL(event->limit), INTEGER(event->model), TEXT(event->subject), TEXT(event->product),
                   TEXT(event->message), TEXT(event->author));
}

static AlertEvent read_event(Query *query) {
    return (AlertEvent){.time = query_integer(query, 1),
                        .since = query_integer(query, 2),
                        .kind = (AlertKind)query_choice(query, 3, ALERT_KIND_COUNT),
                        .change = (AlertChange)query_choice(query, 4, CHANGE_COUNT),
                        .subject_type = (SubjectType)query_choice(query, 5, SUBJECT_SYSTEM + 1),
                        .priority = (Priority)query_choice(query, 6, PRIORITY_CRITICAL + 1),
                        .shelved = query_integer(query, 7),
                        .value = query_real(query, 8),
                        .limit = query_real(query, 9),
                        .model = (int)query_integer(query, 10),
                        .subject = query_text(query, 11),
                        .product = query_text(query, 12),
                        .message = query_text(query, 13),
                        .author = query_text(query, 14)};
}

Status store_alerts(Store *store, AlertQuery query, StoredAlertVisitor *visit, void *context, Error *error) {
    /* Only the conditions in use are spelt out, so that SQLite picks the index that fits. */
    AUTO_FREE char *sql =
        text_format("SELECT * FROM alerts WHERE (?1 IS NULL OR subject = ?1) %s %s ORDER BY id %s LIMIT ?5",
                    query.after_id ? "AND id > ?2" : "", query.from || query.to ? "AND time BETWEEN ?3 AND ?4" : "",
                    query.newest_first ? "DESC" : "");
    AUTO(Query)
    events = QUERY(store, sql, TEXT(query.subject), INTEGER(query.after_id), INTEGER(query.from ? query.from : NO_TIME),
                   INTEGER(query.to ? query.to : NEVER), INTEGER(query.limit ? query.limit : INT64_MAX));
    while (query_next(events)) {
        const AlertEvent event = read_event(events);
        TRY(query_status(events, error));
        visit(context, query_integer(events, 0), &event);
    }
    return query_status(events, error);
}

Status store_last_alert_id(Store *store, int64_t *id, Error *error) {
    return SELECT_INTEGER(store, id, error, "SELECT ifnull(max(id), 0) FROM alerts");
}
