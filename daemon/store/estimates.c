#include "daemon/store/estimates.h"

#include <math.h>

#include "daemon/store/estimate_scan.h"
#include "daemon/store/raw.h"
#include "daemon/store/sql.h"

/* For fewer monitors, reading the raw table once for each costs less than a sorted copy. */
enum { FEWEST_TO_SORT = 8 };

typedef struct {
    EstimateScan scan;
    Linear conversion;
} Converting;

static void convert_row(void *context, const EstimateRow *row) {
    const Converting *converting = context;
    EstimateRow converted = *row;
    for (size_t field = 0; field < FIELD_WEIGHT; field++)
        converted.numbers[field] = field == FIELD_BIAS ? converting->conversion.gain * row->numbers[field]
                                                       : linear_apply(converting->conversion, row->numbers[field]);
    converting->scan.visit(converting->scan.context, &converted);
}

/* The series that were carried into the monitor's own come first. */
static Status find_and_scan(Store *store, const char *monitor, Mark exact_from, EstimateScan scan, Error *error) {
    TRY(mark_get(store, exact_from, &scan.exact_from, error));
    AUTO(Query)
    series =
        QUERY(store,
              "WITH RECURSIVE carried(id, gain, shift) AS (SELECT id, 1, 0 FROM monitors WHERE name = ? UNION ALL"
              " SELECT old.id, old.gain * new.gain, old.shift * new.gain + new.shift FROM monitors AS old, carried AS"
              " new WHERE old.heir = new.id AND old.id < new.id AND old.gain IS NOT NULL)"
              " SELECT * FROM carried ORDER BY id",
              TEXT(monitor));
    while (query_next(series)) {
        Converting converting = {scan, query_linear(series, 1)};
        EstimateScan own = scan;
        own.monitor = query_integer(series, 0);
        if (!linear_is_same(converting.conversion)) {
            own.visit = convert_row;
            own.context = &converting;
        }
        TRY(estimate_scan(store, own, error));
    }
    return query_status(series, error);
}

static Status scan_snapshot(Store *store, const char *monitor, Mark exact_from, EstimateScan scan, Error *error) {
    TRY(sql_begin_reading(store, error));
    return store_end(store, find_and_scan(store, monitor, exact_from, scan, error), error);
}

typedef struct {
    EstimateVisitor *visit;
    void *context;
} Recipient;

static void pass_on(void *context, const EstimateRow *row) {
    const Recipient *recipient = context;
    const Estimate estimate = estimate_from_row(row);
    recipient->visit(recipient->context, &estimate);
}

Status store_estimates(Store *store, const char *monitor, Time from, Time to, EstimateVisitor *visit, void *context,
                       Error *error) {
    Recipient recipient = {visit, context};
    const EstimateScan scan = {.from = from, .to = to, .visit = pass_on, .context = &recipient};
    return scan_snapshot(store, monitor, MARK_RAW, scan, error);
}

typedef struct {
    MonitorEstimateVisitor *visit;
    void *context;
    const char *monitor;
} NamedRecipient;

static void pass_on_with_name(void *context, const EstimateRow *row) {
    const NamedRecipient *recipient = context;
    const Estimate estimate = estimate_from_row(row);
    recipient->visit(recipient->context, recipient->monitor, &estimate);
}

static Status scan_each(Store *store, EstimateQuery query, NamedRecipient recipient, Error *error) {
    AUTO(SortedEstimates) sorted = NULL;
    if (query.monitors.count >= FEWEST_TO_SORT && !query.set_aside)
        TRY(estimate_scan_sort(store, query.from, query.to, &sorted, error));
    const EstimateScan scan = {.from = query.from,
                               .to = query.to,
                               .visit = pass_on_with_name,
                               .context = &recipient,
                               .set_aside = query.set_aside,
                               .sorted = sorted};
    for (size_t i = 0; i < query.monitors.count; i++) {
        recipient.monitor = query.monitors.items[i];
        TRY(find_and_scan(store, recipient.monitor, MARK_RAW, scan, error));
    }
    return OK;
}

Status store_estimates_of_each(Store *store, EstimateQuery query, MonitorEstimateVisitor *visit, void *context,
                               Error *error) {
    TRY(sql_begin_reading(store, error));
    return store_end(store, scan_each(store, query, (NamedRecipient){visit, context, NULL}, error), error);
}

static void keep_latest(void *latest, const Estimate *estimate) {
    *(Estimate *)latest = *estimate;
}

Status store_estimate_at(Store *store, const char *monitor, Time time, Duration within, Estimate *estimate,
                         Error *error) {
    Time raw_from;
    TRY(mark_get(store, MARK_RAW, &raw_from, error));
    /* A summary bears the time of its first estimate. */
    const Time from = time - within < raw_from ? time_floor(time - within, MINUTE) : time - within;
    Estimate latest = {.time = NO_TIME, .value = NAN, .low = NAN, .high = NAN};
    TRY(store_estimates(store, monitor, from, time, keep_latest, &latest, error));
    *estimate = latest;
    return OK;
}

/* Old estimates are thinned to one a minute. */
Status store_estimate_in_force(Store *store, const MonitorConfig *monitor, Time time, Estimate *estimate,
                               Error *error) {
    return store_estimate_at(store, monitor->name, time, monitor->period + MINUTE, estimate, error);
}

typedef struct {
    Trend *trend;
    Summary stretch;
    Time stretch_end;
    Range measured; /* NaN while there is none */
} TrendDraft;

static void end_stretch(TrendDraft *draft) {
    if (summary_is_empty(&draft->stretch))
        return;
    const EstimateRow row = summary_take(&draft->stretch);
    const Range extremes =
        isnan(draft->measured.low) ? (Range){row.numbers[FIELD_MIN], row.numbers[FIELD_MAX]} : draft->measured;
    PUSH(draft->trend->points, (TrendPoint){.time = row.time,
                                            .value = row.numbers[FIELD_VALUE],
                                            .low = row.numbers[FIELD_LOW],
                                            .high = row.numbers[FIELD_HIGH],
                                            .measured = row.numbers[FIELD_MEASURED],
                                            .min = extremes.low,
                                            .max = extremes.high,
                                            .state = row.state});
}

static void add_to_trend(void *context, const EstimateRow *row) {
    TrendDraft *draft = context;
    Trend *trend = draft->trend;
    if (row->time >= draft->stretch_end) {
        end_stretch(draft);
        draft->stretch_end = time_floor(row->time, trend->step) + trend->step;
    }
    const double measured = row->numbers[FIELD_MEASURED];
    if (summary_add(&draft->stretch, row)) {
        const bool alone = draft->stretch.row.numbers[FIELD_WEIGHT] == row->numbers[FIELD_WEIGHT];
        draft->measured = alone ? (Range){measured, measured}
                                : (Range){fmin(draft->measured.low, measured), fmax(draft->measured.high, measured)};
    }
    const TrendChange *last = trend->changes.count ? &trend->changes.items[trend->changes.count - 1] : NULL;
    if (last && last->model == row->model && text_equal(last->product, row->product))
        return;
    TrendChange change = {.time = row->time, .model = row->model};
    snprintf(change.product, sizeof change.product, "%s", row->product);
    PUSH(trend->changes, change);
}

/* Whole minutes where it can, so that summaries fall in one stretch each. */
static Duration trend_step(Duration span, size_t points) {
    const Duration least = MAX(span, 0) / (Duration)MAX(points, 1);
    const Duration unit = least > MINUTE / 2 ? MINUTE : least > SECOND / 2 ? SECOND : 10 * MILLISECOND;
    return MAX(time_floor(least + unit - 1, unit), unit);
}

Status store_trend(Store *store, const char *monitor, Time from, Time to, size_t points, Trend **trend, Error *error) {
    AUTO(Trend) made = NEW(Trend, 1);
    made->step = trend_step(to - from, points);
    Time raw_from;
    TRY(mark_get(store, MARK_RAW, &raw_from, error));
    if (from < raw_from)
        made->step = MAX(made->step, MINUTE);
    TrendDraft draft = {.trend = made, .stretch_end = NO_TIME};
    const EstimateScan scan = {.from = from, .to = to, .visit = add_to_trend, .context = &draft};
    TRY(scan_snapshot(store, monitor, made->step >= MINUTE ? MARK_SUMMARIES : MARK_RAW, scan, error));
    end_stretch(&draft);
    *trend = TAKE(made);
    return OK;
}

void trend_destroy(Trend *trend) {
    if (!trend)
        return;
    free(trend->points.items);
    free(trend->changes.items);
    free(trend);
}

Status store_monitor_names(Store *store, TextList *names, Error *error) {
    AUTO(Query)
    query = QUERY(store, "SELECT name FROM monitors WHERE gain IS NULL UNION SELECT monitor FROM lab"
                         " UNION SELECT monitor FROM rounds");
    while (query_next(query))
        PUSH(*names, text_copy(query_text(query, 0)));
    return query_status(query, error);
}
