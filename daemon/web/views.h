/* What the dashboard shows of the past, read from the store. Times are milliseconds on the wall clock. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/store/store.h"

typedef struct {
    Store *store;
    const Config *config;
    size_t monitor; /* NONE for a view that is not about one */
    Time from, to;
} ViewQuery;

typedef Status View(const ViewQuery *query, json_t *answer, Error *error);

/* Of one monitor. */
Status view_trend(const ViewQuery *query, json_t *answer, Error *error);
Status view_results(const ViewQuery *query, json_t *answer, Error *error);
Status view_risk(const ViewQuery *query, json_t *answer, Error *error);

Status view_alert_log(const ViewQuery *query, json_t *answer, Error *error);
