/* Alert events, kept for good under ids that rise from 1. */
#pragma once

#include "daemon/engine/alerts/event.h"
#include "daemon/store/store.h"

Status store_alert_add(Store *store, const AlertEvent *event, Error *error);

/* Whatever is zero selects all. */
typedef struct {
    int64_t after_id;
    Time from, to;
    const char *subject;
    size_t limit;
    bool newest_first;
} AlertQuery;

typedef void StoredAlertVisitor(void *context, int64_t id, const AlertEvent *event);

Status store_alerts(Store *store, AlertQuery query, StoredAlertVisitor *visit, void *context, Error *error);

/* 0 if there is none. */
Status store_last_alert_id(Store *store, int64_t *id, Error *error);
