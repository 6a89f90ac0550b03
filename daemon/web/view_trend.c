/* A monitor's trend, with all that is marked on it. */
#include "daemon/store/estimates.h"
#include "daemon/store/lab.h"
#include "daemon/web/views.h"

enum { TREND_POINTS = 1200 };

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
        json_t *row = json_from_numbers(
            (const double[]){point->low, point->value, point->high, point->measured, point->min, point->max}, 6);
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
