/* A Gaussian process's covariance between one point and many rows, and its slopes. */
#pragma once

#include "models/kernels/vectors.h"

/* In time scales. A greater age changes nothing. */
#define GP_OLDEST 27.0

TEMPLATE HalfFloats half_ages(const double *times, double time, double rate) {
    const Doubles signed_ages = clamped_doubles((time - DOUBLES(times)) * rate, GP_OLDEST);
    return __builtin_convertvector((Doubles)((DoubleBits)signed_ages << 1 >> 1), HalfFloats);
}

TEMPLATE void fill_ages(const double *times, size_t size, double time, double rate, float *ages, float *decays) {
    for (size_t i = 0; i < size; i += LANES) {
        const Floats age = joined(half_ages(times + i, time, rate), half_ages(times + i + DOUBLE_LANES, time, rate));
        FLOATS(ages + i) = age;
        FLOATS(decays + i) = power_of_two(age * -(float)M_LOG2E);
    }
}

static void gp_ages(const GpPairs *pairs, const double *times, double time) {
    const size_t size = padded(pairs->count);
    fill_ages(times, size, time, 1 / pairs->scales[GP_DRIFT_TIME], pairs->drift_age, pairs->drift_decay);
    fill_ages(times, size, time, 1 / pairs->scales[GP_LOCAL_TIME], pairs->local_age, pairs->local_decay);
}

typedef struct {
    Floats distance;
    Floats curve, drift, local;
    Floats curve_slope, local_slope; /* along the squared distance */
} GpTerms;

TEMPLATE GpTerms gp_terms_at(const GpPairs *pairs, const float *scales, size_t i) {
    const Floats distance = larger(pairs->norm + FLOATS(pairs->norms + i) - 2 * FLOATS(pairs->dots + i), (Floats){0});
    const Floats curve_base = 1 + scales[GP_CURVE_RATE] * distance, local_base = 1 + scales[GP_LOCAL_RATE] * distance;
    /* One division gives both reciprocals. */
    const Floats both = 1 / (curve_base * local_base), curve = both * local_base, local = both * curve_base;
    GpTerms terms = {.distance = distance,
                     .curve = scales[GP_CURVE] * curve,
                     .drift = scales[GP_DRIFT] * (1 + FLOATS(pairs->drift_age + i)) * FLOATS(pairs->drift_decay + i),
                     .local = scales[GP_LOCAL] * local * FLOATS(pairs->local_decay + i)};
    terms.curve_slope = -scales[GP_CURVE_RATE] * terms.curve * curve;
    terms.local_slope = -scales[GP_LOCAL_RATE] * terms.local * local;
    return terms;
}

TEMPLATE void narrow_scales(const GpPairs *pairs, float *scales) {
    UNROLLED(scale, GP_SCALE_COUNT) {
        scales[scale] = (float)pairs->scales[scale];
    }
}

static void gp_terms(const GpPairs *given, float *curve, float *drift) {
    const GpPairs pairs = *given;
    float scales[GP_SCALE_COUNT];
    narrow_scales(&pairs, scales);
    for (size_t i = 0; i < padded(pairs.count); i += LANES) {
        const GpTerms terms = gp_terms_at(&pairs, scales, i);
        FLOATS(curve + i) = terms.curve;
        FLOATS(drift + i) = terms.drift + terms.local + smaller(all_floats(pairs.level), FLOATS(pairs.levels + i));
    }
}

static void gp_slopes(const GpPairs *given, const float *weights, double *by_scale, float *by_distance) {
    const GpPairs pairs = *given;
    float scales[GP_SCALE_COUNT];
    narrow_scales(&pairs, scales);
    Floats sums[GP_OFFSET] = {{0}};
    for (size_t i = 0; i < padded(pairs.count); i += LANES) {
        const GpTerms terms = gp_terms_at(&pairs, scales, i);
        const Floats weight = FLOATS(weights + i), age = FLOATS(pairs.drift_age + i);
        sums[GP_LINEAR] += weight * scales[GP_LINEAR] * FLOATS(pairs.dots + i);
        sums[GP_CURVE] += weight * terms.curve;
        sums[GP_CURVE_RATE] += weight * terms.curve_slope * terms.distance;
        sums[GP_DRIFT] += weight * terms.drift;
        sums[GP_DRIFT_TIME] += weight * scales[GP_DRIFT] * age * age * FLOATS(pairs.drift_decay + i);
        sums[GP_LOCAL] += weight * terms.local;
        sums[GP_LOCAL_RATE] += weight * terms.local_slope * terms.distance;
        sums[GP_LOCAL_TIME] += weight * terms.local * FLOATS(pairs.local_age + i);
        FLOATS(by_distance + i) = weight * (terms.curve_slope + terms.local_slope);
    }
    UNROLLED(scale, GP_OFFSET) {
        by_scale[scale] += sum_of_lanes(sums[scale]);
    }
}
