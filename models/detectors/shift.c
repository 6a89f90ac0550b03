#include "models/detectors/shift.h"

#include <math.h>

static const Duration SLOW_MEMORY = DAY;
enum { FEWEST_SLOW_STEPS = 12, RECENT_IN_SLOW = 5 };

/* In slow memories, each of which gives a variance about one degree of freedom. */
static const double FEWEST_MEMORIES = 5, MOST_MEMORIES = 60;

/* In deviations: a mean that is further out is not learnt as noise, or a fault would widen its own limit. */
static const double LARGEST_LEARNT = 3;

/* How often in 30 days the means of a handful of inputs that matter cross zero. By Rice's formula, they cross z
 * deviations exp(-z^2 / 2) times as often. */
static const double CROSSINGS = 200;

static double slow_steps(const Shift *shift) {
    return (double)MAX(SLOW_MEMORY / shift->step, FEWEST_SLOW_STEPS);
}

Shift *shift_create(size_t inputs, Duration step, const json_t *saved) {
    Shift shift = {inputs, step, NEW(double, inputs), NEW(double, inputs), NEW(double, inputs), 0, 0};
    if (json_to_numbers(json_object_get(saved, "slow"), shift.slow, inputs) &&
        json_to_numbers(json_object_get(saved, "recent"), shift.recent, inputs) &&
        json_to_numbers(json_object_get(saved, "variance"), shift.variance, inputs)) {
        shift.steps = json_get_number(saved, "steps");
        shift.recent_steps = json_get_number(saved, "recent_steps");
    }
    return COPY(&shift, 1);
}

void shift_destroy(Shift *shift) {
    if (!shift)
        return;
    free(shift->slow);
    free(shift->recent);
    free(shift->variance);
    free(shift);
}

json_t *shift_to_json(const Shift *shift) {
    return json_pack("{so so so sf sf}", "slow", json_from_numbers(shift->slow, shift->inputs), "recent",
                     json_from_numbers(shift->recent, shift->inputs), "variance",
                     json_from_numbers(shift->variance, shift->inputs), "steps", shift->steps, "recent_steps",
                     shift->recent_steps);
}

void shift_add(Shift *shift, const double *departures, bool healthy) {
    const double memory = slow_steps(shift);
    shift->recent_steps = fmin(shift->recent_steps + 1, memory / RECENT_IN_SLOW);
    shift->steps = fmin(shift->steps + healthy, MOST_MEMORIES * memory);
    const double slow_gain = 1 / memory, recent_gain = 1 / shift->recent_steps;
    const double variance_gain = healthy ? 1 / shift->steps : 0;
    const bool young = shift->steps < 2 * FEWEST_MEMORIES * memory;
    for (size_t i = 0; i < shift->inputs; i++) {
        if (isnan(departures[i]))
            continue;
        shift->slow[i] += (departures[i] - shift->slow[i]) * slow_gain;
        shift->recent[i] += (departures[i] - shift->recent[i]) * recent_gain;
        if (young || shift->variance[i] == 0 || !shift_is_past(shift, i, LARGEST_LEARNT))
            shift->variance[i] += (shift->slow[i] * shift->slow[i] - shift->variance[i]) * variance_gain;
    }
}

double shift_threshold(const Shift *shift, double per_month) {
    const double freedom = shift->steps / slow_steps(shift);
    const double z = sqrt(2 * log(fmax(CROSSINGS / per_month, M_E)));
    /* The first term of the way from a normal quantile to Student's. */
    return freedom < FEWEST_MEMORIES ? (double)INFINITY : z * (1 + (z * z + 1) / (4 * freedom));
}

void shift_fade(Shift *shift, double factor) {
    for (size_t i = 0; i < shift->inputs; i++)
        shift->slow[i] *= factor;
}
