#include "models/ensemble/blend.h"

#include <math.h>

#include "models/linear_algebra.h"

/* An error's weight falls by this factor with each later result. */
#define DISCOUNT 0.995

/* Online, the prior weights count for this many results' squared error; in a batch, for this share of all. */
#define PRIOR_RESULTS 20.0
#define PRIOR_SHARE 0.04

/* A result counts for no more than one this many times the usual error. */
#define WORST_MISS 4.0

enum { ONLINE_SWEEPS = 3, BATCH_SWEEPS = 300, RESULTS_BEFORE_CLIPPING = 5 };

struct Blend {
    size_t count;
    double *prior, *weights;
    double *products; /* of the predictions' errors, discounted */
    double results, squared_error;
};

Blend *blend_create(const double *prior, size_t count) {
    Blend *blend = NEW(Blend, 1);
    *blend = (Blend){.count = count, .prior = NEW(double, count), .products = NEW(double, count *count)};
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += prior[i];
    vector_add_scaled(blend->prior, 1 / total, prior, count);
    blend->weights = COPY(blend->prior, count);
    return blend;
}

void blend_destroy(Blend *blend) {
    if (!blend)
        return;
    free(blend->products);
    free(blend->weights);
    free(blend->prior);
    free(blend);
}

const double *blend_weights(const Blend *blend) {
    return blend->weights;
}

double blend_mix(const Blend *blend, const double *predictions) {
    return vector_dot(blend->weights, predictions, blend->count);
}

/* Moves the best amount of weight from prediction b to prediction a. */
static void trade(Blend *blend, size_t a, size_t b, double ridge) {
    const size_t count = blend->count;
    const double *row_a = blend->products + a * count, *row_b = blend->products + b * count;
    double *weights = blend->weights;
    const double slope = vector_dot(row_a, weights, count) - vector_dot(row_b, weights, count) +
                         ridge * (weights[a] - blend->prior[a] - weights[b] + blend->prior[b]);
    const double curvature = row_a[a] + row_b[b] - 2 * row_a[b] + 2 * ridge;
    const double amount = curvature > 0 ? CLAMP(-slope / curvature, -weights[a], weights[b]) : 0;
    weights[a] += amount;
    weights[b] -= amount;
}

static void add_errors(Blend *blend, const double *predictions, double value, double discount, double share) {
    const size_t count = blend->count;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            blend->products[a * count + b] =
                discount * blend->products[a * count + b] + share * (predictions[a] - value) * (predictions[b] - value);
}

static void sweep(Blend *blend, double ridge) {
    for (size_t a = 0; a < blend->count; a++)
        for (size_t b = 0; b < a; b++)
            trade(blend, a, b, ridge);
}

void blend_learn(Blend *blend, const double *predictions, double value) {
    const double miss = pow(blend_mix(blend, predictions) - value, 2);
    const double worst = WORST_MISS * WORST_MISS * blend->squared_error / blend->results;
    const double share = blend->results > RESULTS_BEFORE_CLIPPING && miss > worst && worst > 0 ? worst / miss : 1;
    add_errors(blend, predictions, value, DISCOUNT, share);
    blend->results = DISCOUNT * blend->results + 1;
    blend->squared_error = DISCOUNT * blend->squared_error + share * miss;
    for (size_t i = 0; i < ONLINE_SWEEPS; i++)
        sweep(blend, PRIOR_RESULTS * blend->squared_error / blend->results);
}

/* Moves the prior so that a prediction whose `first` prior is zero has the weight that it has now. */
static void free_the_unweighted(Blend *blend, const double *first) {
    double rest = 1;
    for (size_t a = 0; a < blend->count; a++)
        rest -= first[a] > 0 ? 0 : blend->weights[a];
    for (size_t a = 0; a < blend->count; a++)
        blend->prior[a] = first[a] > 0 ? rest * first[a] : blend->weights[a];
}

void blend_fit(Blend *blend, const double *predictions, const double *values, size_t rows) {
    const size_t count = blend->count;
    for (size_t row = 0; row < rows; row++)
        if (!isnan(values[row]))
            add_errors(blend, predictions + row * count, values[row], 1, 1);
    AUTO_FREE double *first = COPY(blend->prior, count);
    for (size_t i = 0; i < BATCH_SWEEPS; i++) {
        free_the_unweighted(blend, first);
        double squared_error = 0;
        for (size_t a = 0; a < count; a++)
            squared_error += blend->weights[a] * blend_mix(blend, blend->products + a * count);
        sweep(blend, PRIOR_SHARE * squared_error);
    }
}
