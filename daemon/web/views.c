#include "daemon/web/views.h"

#include <math.h>

#include "daemon/engine/frame.h"
#include "daemon/store/alerts.h"
#include "daemon/store/estimates.h"
#include "daemon/store/lab.h"
#include "daemon/store/samples.h"
#include "models/detectors/risk.h"

enum { TREND_POINTS = 1200, LISTED_RESULTS = 300, LISTED_ALERTS = 200 };

/* Stretches at risk that are closer than this are listed as one. */
#define RISK_GAP (2 * MINUTE)

static json_t *milliseconds(Time time) {
    return json_integer(time / MILLISECOND);
}

static const MonitorConfig *monitor_of(const ViewQuery *query) {
    return &query->config->monitors.items[query->monitor];
}

static Status add_lab_points(const ViewQuery *query, json_t *points, Error *error) {
    LabResults results = {0};
    const LabQuery wanted = {.monitor = monitor_of(query)->name, .from = query->from, .to = query->to, .current = true};
    const Status status = store_lab_list(query->store, query->config, wanted, &results, error);
    for (size_t i = 0; i < results.count; i++)
        if (results.items[i].standing == LAB_ACCEPTED)
            json_array_append_new(points,
                                  json_pack("[o f]", milliseconds(results.items[i].sampled), results.items[i].value));
    free(results.items);
    return status;
}

Status view_trend(const ViewQuery *query, json_t *answer, Error *error) {
    AUTO(Trend) trend = NULL;
    TRY(store_trend(query->store, monitor_of(query)->name, query->from, query->to, TREND_POINTS, &trend, error));
    json_t *points = json_array(), *changes = json_array(), *lab = json_array();
    const Duration step = MAX(trend->step, monitor_of(query)->period);
    json_object_update_new(answer, json_pack("{sI so so so}", "step", (json_int_t)(step / MILLISECOND), "points",
                                             points, "changes", changes, "lab", lab));
    for (size_t i = 0; i < trend->points.count; i++) {
        const TrendPoint *point = &trend->points.items[i];
        json_t *row = json_from_numbers((const double[]){point->low, point->value, point->high, point->measured}, 4);
        json_array_insert_new(row, 0, milliseconds(point->time));
        json_array_append_new(points, row);
    }
    for (size_t i = 0; i < trend->changes.count; i++) {
        const TrendChange *change = &trend->changes.items[i];
        const Range limits = config_limits(monitor_of(query), change->product);
        json_array_append_new(changes, json_pack("{so si so so so}", "time", milliseconds(change->time), "model",
                                                 change->model, "product", json_from_text(change->product), "low",
                                                 json_from_number(limits.low), "high", json_from_number(limits.high)));
    }
    return add_lab_points(query, lab, error);
}

static Status add_result(const ViewQuery *query, const LabResult *result, Time board, json_t *list, Error *error) {
    Estimate said = {.time = NO_TIME};
    if (board != NO_TIME)
        TRY(store_estimate_at(query->store, monitor_of(query)->name, MIN(board, result->reported - 1),
                              monitor_of(query)->period + MINUTE, &said, error));
    if (said.time == NO_TIME)
        said = (Estimate){.value = NAN, .low = NAN, .high = NAN};
    json_array_append_new(list, json_pack("{sI so sf ss so so so so so so}", "id", (json_int_t)result->id, "sampled",
                                          milliseconds(result->sampled), "value", result->value, "standing",
                                          lab_standing_name(result->standing), "product",
                                          json_from_text(result->product[0] ? result->product : said.product), "author",
                                          json_from_text(result->author), "note", json_from_text(result->note),
                                          "estimate", json_from_number(said.value), "low", json_from_number(said.low),
                                          "high", json_from_number(said.high)));
    return OK;
}

static Status add_results(const ViewQuery *query, const LabResult *results, size_t count, json_t *list, Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(query->store, query->config);
    AUTO_FREE Time *boards = NEW(Time, count);
    const Archive archive = store_archive(stored);
    for (size_t i = 0; i < count; i++)
        boards[i] = results[i].sampled;
    TRY(trace_samples(query->config, query->monitor, &archive, boards, count, error));
    for (size_t i = count; i-- > 0;)
        TRY(add_result(query, &results[i], boards[i], list, error));
    return OK;
}

Status view_results(const ViewQuery *query, json_t *answer, Error *error) {
    LabResults results = {0};
    json_t *list = json_array();
    json_object_set_new(answer, "results", list);
    const LabQuery wanted = {.monitor = monitor_of(query)->name, .from = query->from, .to = query->to};
    Status status = store_lab_list(query->store, query->config, wanted, &results, error);
    const size_t count = MIN(results.count, LISTED_RESULTS);
    if (status == OK && count)
        status = add_results(query, results.items + results.count - count, count, list, error);
    free(results.items);
    return status;
}

typedef struct {
    const MonitorConfig *monitor;
    json_t *stretches;
    Estimate worst; /* of the open stretch */
    double worst_risk;
    Time from, to; /* NO_TIME while none is open */
} RiskScan;

static void close_stretch(RiskScan *scan) {
    const Range limits = config_limits(scan->monitor, scan->worst.product);
    if (scan->from != NO_TIME)
        json_array_append_new(scan->stretches,
                              json_pack("{so so so sf sf so so}", "from", milliseconds(scan->from), "to",
                                        milliseconds(scan->to + scan->monitor->period), "product",
                                        json_from_text(scan->worst.product), "estimate", scan->worst.value, "risk",
                                        scan->worst_risk, "low", json_from_number(limits.low), "high",
                                        json_from_number(limits.high)));
    scan->from = NO_TIME;
}

static void scan_estimate(void *context, const Estimate *estimate) {
    RiskScan *scan = context;
    const Range limits = config_limits(scan->monitor, estimate->product);
    const double risk = limit_risk(estimate->value, estimate->low, estimate->high, limits.low, limits.high);
    if (!(risk > scan->monitor->limits.risk))
        return;
    if (estimate->time - scan->to > scan->monitor->period + RISK_GAP ||
        !text_equal(estimate->product, scan->worst.product))
        close_stretch(scan);
    if (scan->from == NO_TIME || risk > scan->worst_risk) {
        scan->worst = *estimate;
        scan->worst_risk = risk;
    }
    scan->from = scan->from == NO_TIME ? estimate->time : scan->from;
    scan->to = estimate->time;
}

Status view_risk(const ViewQuery *query, json_t *answer, Error *error) {
    RiskScan scan = {.monitor = monitor_of(query), .stretches = json_array(), .from = NO_TIME, .to = NO_TIME};
    json_object_set_new(answer, "stretches", scan.stretches);
    TRY(store_estimates(query->store, scan.monitor->name, query->from, query->to, scan_estimate, &scan, error));
    close_stretch(&scan);
    return OK;
}

static void add_alert_event(void *events, int64_t id, const AlertEvent *event) {
    (void)id;
    json_array_append_new(events, alert_event_to_json(event));
}

Status view_alert_log(const ViewQuery *query, json_t *answer, Error *error) {
    json_t *events = json_array();
    json_object_set_new(answer, "events", events);
    return store_alerts(query->store, (AlertQuery){.limit = LISTED_ALERTS, .newest_first = true}, add_alert_event,
                        events, error);
}
