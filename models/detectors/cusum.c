#include "models/detectors/cusum.h"

#include <math.h>

/* The sum stops at this many thresholds, which bounds the time to clear after a repair. */
static const double CEILING = 2;

/* The regression remembers this many times threshold / allowance, the detector's own time scale. */
static const double MEMORY = 4;

static void follow(CusumSide *side, double value, double seconds, double fading) {
    side->tt = fading * (side->tt - 2 * seconds * side->t + seconds * seconds * side->weight);
    side->tx = fading * (side->tx - seconds * side->x);
    side->t = fading * (side->t - seconds * side->weight);
    side->x = fading * side->x + seconds * value;
    side->xx = fading * side->xx + seconds * value * value;
    side->weight = fading * side->weight + seconds;
}

void cusum_add(Cusum *cusum, const CusumLimits *limits, double value, double seconds, Time now) {
    const double clipped = CLAMP(value, -limits->clip, limits->clip);
    for (int sign = -1; sign <= 1; sign += 2) {
        CusumSide *side = &cusum->sides[sign > 0];
        const double sum = side->sum + (sign * clipped - limits->allowance) * seconds;
        if (sum <= 0) {
            *side = (CusumSide){0};
            cusum->tripped = cusum->tripped == sign ? 0 : cusum->tripped;
            continue;
        }
        if (side->sum == 0)
            side->since = now;
        if (sum > limits->threshold && sum > side->sum)
            cusum->tripped = sign;
        side->sum = fmin(sum, CEILING * limits->threshold);
        follow(side, value, seconds, 1 / (1 + seconds * limits->allowance / (MEMORY * limits->threshold)));
    }
}

void cusum_head_start(Cusum *cusum, const CusumLimits *limits, int sign, double fraction, Time time) {
    const double sum = fmin(fraction, CEILING) * limits->threshold;
    if (sum > cusum->sides[sign > 0].sum)
        cusum->sides[sign > 0] = (CusumSide){.sum = sum, .since = time};
}

void cusum_set_back(Cusum *cusum, const CusumLimits *limits, int sign, double fraction) {
    CusumSide *side = &cusum->sides[sign > 0];
    side->sum = fmax(side->sum - fraction * limits->threshold, 0);
}

double cusum_evidence(const Cusum *cusum, const CusumLimits *limits) {
    return fmax(cusum->sides[0].sum, cusum->sides[1].sum) / limits->threshold;
}

Departure cusum_departure(const Cusum *cusum, const CusumLimits *limits, int sign) {
    const CusumSide *side = &cusum->sides[sign > 0];
    const double mean = side->x / side->weight, middle = side->t / side->weight;
    const double variance = side->tt / side->weight - middle * middle;
    if (!(variance > 0))
        return (Departure){side->since, mean, 0};
    const double slope = (side->tx / side->weight - middle * mean) / variance;
    const double growth = sign * slope * sqrt(12 * variance);

    /* Over a short time, noise alone tilts a step by about the allowance, so then the line must also fit well. */
    const bool is_young = side->weight < limits->threshold / limits->allowance;
    const bool fits = slope * slope * variance > 0.5 * (side->xx / side->weight - mean * mean);
    if (is_young ? !fits || growth < 0.3 * fabs(mean) : growth < limits->allowance)
        return (Departure){side->since, mean, 0};
    return (Departure){side->since, mean - slope * middle, slope};
}

enum { SIDE_NUMBERS = 8 };

static json_t *side_to_json(const CusumSide *side) {
    const double numbers[SIDE_NUMBERS] = {
        side->sum, (double)side->since, side->weight, side->t, side->x, side->tt, side->tx, side->xx};
    return json_from_numbers(numbers, SIDE_NUMBERS);
}

static CusumSide side_from_json(const json_t *json) {
    double n[SIDE_NUMBERS];
    if (!json_to_numbers(json, n, SIDE_NUMBERS))
        return (CusumSide){0};
    return (CusumSide){n[0], (Time)n[1], n[2], n[3], n[4], n[5], n[6], n[7]};
}

json_t *cusum_to_json(const Cusum *cusum) {
    return json_pack("{so so si}", "down", side_to_json(&cusum->sides[0]), "up", side_to_json(&cusum->sides[1]),
                     "tripped", cusum->tripped);
}

Cusum cusum_from_json(const json_t *json) {
    return (Cusum){{side_from_json(json_object_get(json, "down")), side_from_json(json_object_get(json, "up"))},
                   (int)json_get_integer(json, "tripped", 0)};
}
