#include "daemon/engine/engine_state.h"

#include <math.h>

#include "models/detectors/risk.h"

json_t *estimate_to_json(const Estimate *estimate) {
    return json_pack("{so so so so ss so so so so so}", "estimate", json_from_number(estimate->value), "low",
                     json_from_number(estimate->low), "high", json_from_number(estimate->high), "measured",
                     json_from_number(estimate->measured), "state", monitor_state_name(estimate->state), "reason",
                     json_from_filled_text(estimate->reason), "product", json_from_filled_text(estimate->product),
                     "model", estimate->model ? json_integer(estimate->model) : json_null(), "bias",
                     json_from_number(estimate->bias), "time", json_from_time(estimate->time));
}

Reading engine_reading(const Engine *engine, size_t tag) {
    return signals_reading(engine->signals, tag, engine->now);
}

json_t *reading_to_json(const TagConfig *tag, Reading reading) {
    return json_pack("{s{so ss so ss?}}", tag->name, "value",
                     reading.text ? json_from_text(reading.text) : json_from_number(reading.value), "quality",
                     quality_name(reading.quality), "time", json_from_time(reading.time), "units", tag->units);
}

/* NULL where there is nothing to judge: no value, no limit, or a line that is not running. */
static const char *spec_name(const Monitor *monitor, Range limits) {
    const Estimate *said = &monitor->estimate;
    const bool lab = monitor->config->kind == MONITOR_LAB;
    const double value = lab ? said->value : said->measured;
    if (monitor->frame.line != LINE_RUNNING || isnan(value) || !range_is_bounded(limits))
        return NULL;
    if (value < limits.low || value > limits.high)
        return "out";
    return lab && limit_risk(value, said->low, said->high, limits.low, limits.high) > monitor->config->limits.risk
               ? "at_risk"
               : "in";
}

static json_t *monitor_status(const Monitor *monitor) {
    const MonitorConfig *config = monitor->config;
    const Range limits = config_limits(config, monitor->estimate.product);
    json_t *status = estimate_to_json(&monitor->estimate);
    json_object_update_new(
        status, json_pack("{so ss? ss? ss s{so so} sf sb sb}", "model",
                          monitor->models ? json_integer(monitor->model) : json_null(), "units", config->units, "line",
                          config->line == NONE ? NULL : monitor->site->lines.items[config->line].name, "target",
                          monitor_kind_name(config->kind), "limits", "low", json_from_number(limits.low), "high",
                          json_from_number(limits.high), "period_s", duration_seconds(config->period), "pinned",
                          monitor->pinned, "training", monitor->training && !monitor->withheld));
    json_object_set_new(status, "spec", json_from_text(spec_name(monitor, limits)));
    monitor->policy->status(monitor->self, status);
    return status;
}

json_t *engine_status(const Engine *engine) {
    json_t *monitors = json_object();
    for (size_t i = 0; i < engine->config->monitors.count; i++)
        json_object_set_new(monitors, engine->config->monitors.items[i].name,
                            monitor_status(engine_monitor(engine, i)));
    json_t *status =
        json_pack("{so so so so}", "monitors", monitors, "alerts", alerts_status(engine->alerts), "suspended",
                  alerts_suspended(engine->alerts), "shelves", alerts_shelves(engine->alerts));
    hold_list_status(engine->holds, status);
    return status;
}
