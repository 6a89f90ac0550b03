/* Reading estimates back. They are exact for as long as raw samples are kept; after that there is one a minute. */
#pragma once

#include "config/config.h"
#include "daemon/engine/estimate.h"
#include "daemon/store/store.h"

typedef void EstimateVisitor(void *context, const Estimate *estimate);

Status store_estimates(Store *store, const char *monitor, Time from, Time to, EstimateVisitor *visit, void *context,
                       Error *error);

typedef struct {
    TextList monitors;
    Time from, to;
    bool set_aside; /* only those that made way when the clock was set back */
} EstimateQuery;

typedef void MonitorEstimateVisitor(void *context, const char *monitor, const Estimate *estimate);

/* One monitor's after another's. Many monitors take a temporary file. */
Status store_estimates_of_each(Store *store, EstimateQuery query, MonitorEstimateVisitor *visit, void *context,
                               Error *error);

/* The latest estimate from `time - within` to `time`. Without one, its time is NO_TIME and its value and interval are
 * NaN. */
Status store_estimate_at(Store *store, const char *monitor, Time time, Duration within, Estimate *estimate,
                         Error *error);
/* The same for the estimate that stood at `time`, by the monitor's period. */
Status store_estimate_in_force(Store *store, const MonitorConfig *monitor, Time time, Estimate *estimate, Error *error);

/* The estimates of one stretch of time. Numbers are means, or NaN. If any estimate has a value, only those count. */
typedef struct {
    Time time; /* of the first estimate in it */
    double value, low, high, measured;
    double min, max;    /* of the measurement, by the minute in summaries; without one, of the value */
    MonitorState state; /* of the last one that counts */
} TrendPoint;

/* From `time` on, this product was made and this model was in use. */
typedef struct {
    Time time;
    int model;
    char product[PRODUCT_SIZE];
} TrendChange;

typedef struct {
    Duration step;              /* of the stretches; one without estimates has no point */
    ARRAY(TrendPoint) points;   /* oldest first */
    ARRAY(TrendChange) changes; /* the first is at the first estimate */
} Trend;

/* With at most about `points` points. `from` and `to` must be real times. */
Status store_trend(Store *store, const char *monitor, Time from, Time to, size_t points, Trend **trend, Error *error);
void trend_destroy(Trend *trend);
DEFINE_AUTO(Trend, trend_destroy)

/* Every monitor that was ever stored; free the names and the list. */
Status store_monitor_names(Store *store, TextList *names, Error *error);
