/* What the dashboard shows of the past, read from the store, so it is there while the service is stopped too. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/store/store.h"

typedef struct View View;

/* NULL if there is none. */
const View *view_named(const char *name);

/* `arguments` are texts. A time is in milliseconds, or as people type it. A period is "from" and "to", or the "last" so
 * many milliseconds; the answer repeats it. */
Status view_fill(const View *view, const char *state_dir, const json_t *arguments, json_t *answer, Error *error);

typedef struct {
    Store *store;
    const Config *config; /* the one that the service last took up */
    const json_t *arguments;
    Time now;
    size_t monitor; /* these are NONE and 0 unless the view takes them */
    Time from, to, at;
} ViewQuery;

static inline const MonitorConfig *monitor_of(const ViewQuery *query) {
    return &query->config->monitors.items[query->monitor];
}

static inline json_t *milliseconds(Time time) {
    return json_integer(time / MILLISECOND);
}

Status view_trend(const ViewQuery *query, json_t *answer, Error *error);
Status view_results(const ViewQuery *query, json_t *answer, Error *error);
Status view_samples(const ViewQuery *query, json_t *answer, Error *error); /* of the monitor's whole line */
Status view_quality(const ViewQuery *query, json_t *answer, Error *error);
Status view_holds(const ViewQuery *query, json_t *answer, Error *error); /* without a period, the open ones */
Status view_board(const ViewQuery *query, json_t *answer, Error *error);
Status view_report(const ViewQuery *query, json_t *answer, Error *error);
