/* A conversion of numbers, as between two units: gain * x + shift. */
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
    double gain, shift;
} Linear;

#define LINEAR_SAME ((Linear){1, 0})
#define LINEAR_UNKNOWN ((Linear){NAN, NAN})

static inline bool linear_is_known(Linear linear) {
    return !isnan(linear.gain);
}

static inline bool linear_is_same(Linear linear) {
    return linear.gain == 1 && linear.shift == 0;
}

static inline double linear_apply(Linear linear, double x) {
    return linear.gain * x + linear.shift;
}

/* `first`, and then `second`. */
static inline Linear linear_then(Linear first, Linear second) {
    return (Linear){first.gain * second.gain, linear_apply(second, first.shift)};
}

static inline Linear linear_inverse(Linear linear) {
    return (Linear){1 / linear.gain, -linear.shift / linear.gain};
}

/* Equal but for the rounding of a typed scale. */
static inline bool linear_agrees(Linear a, Linear b) {
    return fabs(a.gain - b.gain) <= 1e-4 * fabs(a.gain) &&
           fabs(a.shift - b.shift) <= 1e-4 * (fabs(a.shift) + 1e-6 * fabs(a.gain));
}
