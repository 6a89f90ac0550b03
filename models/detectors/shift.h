/* Finds an input that has stayed away from its usual level for a day or so. One input's mean settles far sooner than
 * that of an estimate, which carries the wander of all of them. */
#pragma once

#include "base/json.h"

typedef struct {
    size_t inputs;
    Duration step;
    double *slow, *recent; /* each input's departure, averaged over about a day and over a few hours */
    double *variance;      /* of `slow` */
    double steps;          /* behind the variances */
    double recent_steps;   /* set it to 0 to start the recent means afresh */
} Shift;

/* `saved` may be NULL. */
Shift *shift_create(size_t inputs, Duration step, const json_t *saved);
void shift_destroy(Shift *shift);
json_t *shift_to_json(const Shift *shift);

/* One step's departures from the usual levels; NaN where unknown. Without `healthy` they add nothing to the variances.
 */
void shift_add(Shift *shift, const double *departures, bool healthy);

/* In deviations: how far out a slow mean must be, for so many false findings in 30 days. Infinite in the first days. */
double shift_threshold(const Shift *shift, double per_month);

static inline bool shift_is_past(const Shift *shift, size_t input, double threshold) {
    return shift->slow[input] * shift->slow[input] > threshold * threshold * shift->variance[input];
}

/* Multiplies the slow means. */
void shift_fade(Shift *shift, double factor);
