#include "models/soft_sensor/blend.h"

#include <math.h>

#include "base/memory.h"
#include "models/linear_algebra.h"

#define MEMORY 0.995

/* The starting weights count for as much as this many results' squared error. */
#define CAUTION 20.0

/* A result counts for no more than one this many times the usual error. */
#define WORST_MISS 4.0

enum { SWEEPS = 3, RESULTS_BEFORE_CLIPPING = 5 };

struct Blend {
    size_t count;
    double *start, *weights;
    double *products; /* of the voices' errors, discounted */
    double results, squared_error;
};

Blend *blend_create(const double *start, size_t count) {
    Blend *blend = NEW(Blend, 1);
    *blend = (Blend){.count = count, .start = NEW(double, count), .products = NEW(double, count *count)};
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += start[i];
    vector_add_scaled(blend->start, 1 / total, start, count);
    blend->weights = COPY(blend->start, count);
    return blend;
}

void blend_destroy(Blend *blend) {
    if (!blend)
        return;
    free(blend->products);
    free(blend->weights);
    free(blend->start);
    free(blend);
}

const double *blend_weights(const Blend *blend) {
    return blend->weights;
}

double blend_mix(const Blend *blend, const double *voices) {
    return vector_dot(blend->weights, voices, blend->count);
}

/* Moves the best amount of weight from voice b to voice a. */
static void trade(Blend *blend, size_t a, size_t b, double ridge) {
    const size_t count = blend->count;
    const double *row_a = blend->products + a * count, *row_b = blend->products + b * count;
    double *weights = blend->weights;
    const double slope = vector_dot(row_a, weights, count) - vector_dot(row_b, weights, count) +
                         ridge * (weights[a] - blend->start[a] - weights[b] + blend->start[b]);
    const double curvature = row_a[a] + row_b[b] - 2 * row_a[b] + 2 * ridge;
    const double amount = curvature > 0 ? CLAMP(-slope / curvature, -weights[a], weights[b]) : 0;
    weights[a] += amount;
    weights[b] -= amount;
}

void blend_learn(Blend *blend, const double *voices, double value) {
    const size_t count = blend->count;
    const double miss = pow(blend_mix(blend, voices) - value, 2);
    const double worst = WORST_MISS * WORST_MISS * blend->squared_error / blend->results;
    const double share = blend->results > RESULTS_BEFORE_CLIPPING && miss > worst && worst > 0 ? worst / miss : 1;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            blend->products[a * count + b] =
                MEMORY * blend->products[a * count + b] + share * (voices[a] - value) * (voices[b] - value);
    blend->results = MEMORY * blend->results + 1;
    blend->squared_error = MEMORY * blend->squared_error + share * miss;
    for (size_t sweep = 0; sweep < SWEEPS; sweep++)
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < a; b++)
                trade(blend, a, b, CAUTION * blend->squared_error / blend->results);
}
