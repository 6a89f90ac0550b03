/* The windows of the past over which each input is averaged to give further features. */
#pragma once

#include "config/config.h"
#include "models/training_rows.h"

enum { MAX_LAGS = MAX_WINDOWS - 1 };

/* Lag k is an input's mean from edges[k + 1] to edges[k] steps before its current value. A sample holds until the next
 * one, so in a record with one row a step, the edges {0, 1, 3} give the row before and the two rows before that. */
typedef struct {
    Duration step;
    size_t count;
    double edges[MAX_LAGS + 1];
} Lags;

static inline Duration lags_reach(const Lags *lags) {
    return lags->count ? (Duration)(lags->edges[lags->count] * (double)lags->step) : 0;
}

static inline size_t feature_count(const MonitorConfig *monitor, const Lags *lags) {
    return monitor->inputs.count * (1 + lags->count);
}

/* The input's name for a current value, and "glue@1-3" for a lag. Free it. */
char *feature_name(const MonitorConfig *monitor, const Lags *lags, size_t feature);

bool lags_equal(const Lags *a, const Lags *b);
FeatureLayout lags_layout(const Lags *lags, size_t inputs);

/* Empty rows whose features have their names. */
TrainingRows *monitor_rows_create(const MonitorConfig *monitor, const Lags *lags, size_t capacity);

json_t *lags_to_json(const Lags *lags);

/* None unless they are sound. */
Lags lags_from_json(const json_t *json);
