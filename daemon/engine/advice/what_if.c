#include "daemon/engine/advice/what_if.h"

#include "daemon/engine/predictions.h"
#include "models/causes/usual.h"
#include "models/detectors/risk.h"
#include "models/statistics.h"

/* The share of the training rows, at each end, that is too thin to lean on. */
#define THIN_TAIL 0.02

/* A turn the wrong way that is smaller than this share of the whole effect is only a ripple. */
#define RIPPLE 0.02

enum { SWEEP_STEPS = 20, FEWEST_ROWS = 5 };

WhatIf *what_if_create(const Monitor *monitor) {
    WhatIf *what_if = NEW(WhatIf, 1);
    what_if->monitor = monitor;
    what_if->frame = monitor->frame;
    what_if->frame.features = COPY(monitor->frame.features, feature_count(monitor->config, &monitor->lags));
    return what_if;
}

void what_if_destroy(WhatIf *what_if) {
    if (!what_if)
        return;
    free(what_if->frame.features);
    free(what_if);
}

void what_if_set(WhatIf *what_if, size_t input, double value) {
    const Monitor *monitor = what_if->monitor;
    const size_t count = feature_count(monitor->config, &monitor->lags);
    for (size_t i = input; i < count; i += monitor->config->inputs.count)
        what_if->frame.features[i] = isnan(value) ? monitor->frame.features[i] : value;
}

Prospect what_if_run(const WhatIf *what_if) {
    const Monitor *monitor = what_if->monitor;
    Prospect prospect = {.estimate = monitor->estimate};
    Estimate *estimate = &prospect.estimate;
    monitor->policy->what_if(monitor->self, &what_if->frame, estimate);
    const Range limits = config_limits(monitor->config, what_if->frame.product);
    prospect.risk = limit_risk(estimate->value, estimate->low, estimate->high, limits.low, limits.high);
    prospect.familiar = estimate->state == STATE_OK && isfinite(estimate->value);
    return prospect;
}

static Range seen_by(const Monitor *monitor, size_t input) {
    AUTO(ModelSet) set = model_set_for_monitor(monitor->models, monitor->config);
    if (!set)
        return (Range){NAN, NAN};
    const TrainingRows *rows = set->rows;
    AUTO_FREE double *values = column_copy(rows->features, rows->count, layout_width(&rows->layout), input);
    const ProductId product = product_named(monitor->frame.product);
    size_t own = 0;
    for (size_t row = 0; row < rows->count; row++)
        if (row_is_of(rows, row, product))
            values[own++] = values[row];
    if (own < FEWEST_ROWS)
        return (Range){NAN, NAN};
    return (Range){quantile_of(values, own, THIN_TAIL), quantile_of(values, own, 1 - THIN_TAIL)};
}

static double step_value(Range range, size_t step) {
    return range.low + (range.high - range.low) * (double)step / SWEEP_STEPS;
}

/* Far from their rows kernel models bend back to the mean, which would read as "still less resin is better again". */
static Range steady_stretch(const Lever *lever, const double *estimates) {
    const double place = (lever->now - lever->seen.low) / (lever->seen.high - lever->seen.low);
    size_t low = (size_t)lround(CLAMP(place, 0, 1) * SWEEP_STEPS), high = low;
    while (low > 0 && (estimates[low] - estimates[low - 1]) / lever->effect > -RIPPLE / SWEEP_STEPS)
        low--;
    while (high < SWEEP_STEPS && (estimates[high + 1] - estimates[high]) / lever->effect > -RIPPLE / SWEEP_STEPS)
        high++;
    return (Range){step_value(lever->seen, low), step_value(lever->seen, high)};
}

static void judge_effect(WhatIf *what_if, Effect expected, Lever *lever) {
    double estimates[SWEEP_STEPS + 1];
    for (size_t step = 0; step <= SWEEP_STEPS; step++) {
        what_if_set(what_if, lever->input, step_value(lever->seen, step));
        estimates[step] = what_if_run(what_if).estimate.value;
    }
    what_if_set(what_if, lever->input, NAN);
    lever->effect = estimates[SWEEP_STEPS] - estimates[0];
    if (expected == EFFECT_UNKNOWN)
        return;
    const Estimate *live = &what_if->monitor->estimate;
    const double least = LEAST_EFFECT * interval_deviation(live->low, live->high);
    const double as_expected = expected == EFFECT_UP ? lever->effect : -lever->effect;
    if (as_expected > least)
        lever->trusted = steady_stretch(lever, estimates);
    else
        snprintf(lever->doubt, sizeof lever->doubt,
                 "the models have learnt that raising it %s the target, but the config says effect: %s. History "
                 "can mislead so when operators adjust it to suit the material",
                 !(as_expected < -least) ? "hardly moves"
                 : expected == EFFECT_UP ? "lowers"
                                         : "raises",
                 expected == EFFECT_UP ? "up" : "down");
}

Lever lever_examine(WhatIf *what_if, size_t input, Range allowed) {
    const Monitor *monitor = what_if->monitor;
    const InputConfig *config = &monitor->config->inputs.items[input];
    Lever lever = {.input = input, .now = monitor->frame.features[input], .effect = NAN};
    lever.trusted = lever.seen = seen_by(monitor, input);
    if (!(lever.seen.low < lever.seen.high)) {
        snprintf(lever.doubt, sizeof lever.doubt, "the models have not seen it vary%s",
                 *monitor->frame.product ? " in this product" : "");
        return lever;
    }
    judge_effect(what_if, config->adjust.effect, &lever);
    const Range known = lever.trusted;
    lever.trusted = (Range){fmax(known.low, allowed.low), fmin(known.high, allowed.high)};
    if (lever.trusted.low > lever.trusted.high && !lever.doubt[0])
        snprintf(lever.doubt, sizeof lever.doubt, "the models know it only from %s to %s, outside its allowed range",
                 number_rounded(known.low, 4).text, number_rounded(known.high, 4).text);
    return lever;
}
