#include "models/optimize/surrogate.h"

#include <math.h>

#include "models/fish_swarm.h"
#include "models/linear_algebra.h"
#include "models/statistics.h"

/* The swarm searches the logarithms of these, and then of each input's gamma. */
enum { TREND, NOISE, KNEE, SEPARATE, FIRST_GAMMA, MAX_SETTINGS = FIRST_GAMMA + SURROGATE_MAX_INPUTS };

enum { TUNING_EVALUATIONS = 1200 };

/* A model that was tuned on the same few trials is too sure of itself. */
#define DOUBT_FACTOR 1.4

struct Surrogate {
    size_t count, dimensions;
    double *points, *values;
    double lowest, range;

    double gammas[SURROGATE_MAX_INPUTS];
    double trend;    /* the weight of the quadratic kernel beside the Gaussian one */
    double separate; /* the weight of the kernels of one input each */
    double noise;    /* the inverse of the SVR's C */
    double knee;     /* values further than this above the lowest are compressed by a logarithm */
    double centre, variance, best_fit;
    double *factor, *weights, *targets, *scratch, *gaussians;
};

void surrogate_destroy(Surrogate *surrogate) {
    if (!surrogate)
        return;
    free(surrogate->points);
    free(surrogate->values);
    free(surrogate->factor);
    free(surrogate->weights);
    free(surrogate->targets);
    free(surrogate->scratch);
    free(surrogate->gaussians);
    free(surrogate);
}

/* The kernel between a point and each of `count` others. Its constant part is the SVR's bias. */
static void kernel_row(const Surrogate *model, const double *point, const double *others, size_t count, double *row) {
    const size_t dimensions = model->dimensions;
    double *gaussians = model->gaussians;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < dimensions; k++) {
            const double apart = point[k] - others[i * dimensions + k];
            gaussians[i * dimensions + k] = -model->gammas[k] * apart * apart;
        }
    vector_exp(gaussians, count * dimensions);
    for (size_t i = 0; i < count; i++) {
        double joint = 1, separate = 0, product = 0, squares = 0;
        for (size_t k = 0; k < dimensions; k++) {
            const double term = (2 * point[k] - 1) * (2 * others[i * dimensions + k] - 1);
            const double gaussian = gaussians[i * dimensions + k];
            joint *= gaussian;
            separate += gaussian * gaussian;
            product += term;
            squares += term * term;
        }
        row[i] =
            1 + joint + model->separate * separate + model->trend * (1 + product + squares + 0.3 * product * product);
    }
}

static void take_settings(Surrogate *model, const double *logs) {
    model->trend = exp(logs[TREND]);
    model->separate = exp(logs[SEPARATE]);
    model->noise = exp(logs[NOISE]);
    model->knee = exp(logs[KNEE]) * model->range;
    for (size_t k = 0; k < model->dimensions; k++)
        model->gammas[k] = exp(logs[FIRST_GAMMA + k]);
}

/* Fits the weights, and returns the negative logarithm of the values' likelihood. */
static double fit_weights(Surrogate *model) {
    const size_t count = model->count;
    double cost = 0;
    for (size_t i = 0; i < count; i++) {
        model->targets[i] = log1p((model->values[i] - model->lowest) / model->knee);
        cost += model->targets[i] + log(model->knee / model->range);
        kernel_row(model, model->points + i * model->dimensions, model->points, i + 1, model->factor + i * count);
        model->factor[i * count + i] += model->noise;
    }
    if (!cholesky_factor(model->factor, count, count))
        return INFINITY;
    model->centre = mean_of(model->targets, count);
    for (size_t i = 0; i < count; i++) {
        model->weights[i] = model->targets[i] -= model->centre;
        cost += log(model->factor[i * count + i]);
    }
    cholesky_solve(model->factor, count, count, model->weights);
    model->variance = fmax(vector_dot(model->weights, model->targets, count) / (double)count, 1e-30);
    return cost + (double)count / 2 * log(model->variance);
}

/* A few trials cannot settle so many settings alone: expect widths of about half a range and alike, and little noise.
 */
static double implausibility(const double *logs, size_t dimensions) {
    const double mean = mean_of(logs + FIRST_GAMMA, dimensions);
    double cost = pow(mean - log(8 / (double)dimensions), 2) / 2;
    for (size_t k = 0; k < dimensions; k++)
        cost += pow(logs[FIRST_GAMMA + k] - mean, 2) / 2;
    return cost + 0.1 * logs[NOISE];
}

static double settings_cost(void *context, const double *logs) {
    Surrogate *model = context;
    take_settings(model, logs);
    return fit_weights(model) + implausibility(logs, model->dimensions);
}

static void tune(Surrogate *model, uint64_t seed) {
    double low[MAX_SETTINGS] = {log(1e-3), log(1e-7), log(1e-2), log(1e-3)},
           high[MAX_SETTINGS] = {log(1e3), 0, log(30), log(1e3)};
    double start[MAX_SETTINGS] = {log(0.1), log(1e-6), log(3), log(0.1)}, best[MAX_SETTINGS];
    for (size_t k = FIRST_GAMMA; k < FIRST_GAMMA + model->dimensions; k++) {
        low[k] = log(0.03);
        high[k] = log(100);
        start[k] = log(8 / (double)model->dimensions);
    }
    fish_swarm_minimize(&(FishSwarm){.dimensions = FIRST_GAMMA + model->dimensions,
                                     .low = low,
                                     .high = high,
                                     .cost = settings_cost,
                                     .context = model,
                                     .evaluations = TUNING_EVALUATIONS,
                                     .start = start,
                                     .seed = seed},
                        best);
    settings_cost(model, best);
}

static double fitted_at(const Surrogate *model, const double *point) {
    kernel_row(model, point, model->points, model->count, model->scratch);
    return model->centre + vector_dot(model->scratch, model->weights, model->count);
}

Surrogate *surrogate_fit(const double *points, const double *values, size_t count, size_t dimensions, uint64_t seed) {
    Surrogate *model = NEW(Surrogate, 1);
    *model = (Surrogate){.count = count,
                         .dimensions = dimensions,
                         .points = COPY(points, count * dimensions),
                         .values = COPY(values, count),
                         .lowest = quantile_of(values, count, 0),
                         .factor = NEW(double, count *count),
                         .weights = NEW(double, count),
                         .targets = NEW(double, count),
                         .scratch = NEW(double, count),
                         .gaussians = NEW(double, count *dimensions),
                         .best_fit = INFINITY};
    const double range = quantile_of(values, count, 1) - model->lowest;
    model->range = range > 0 ? range : 1;
    tune(model, seed);
    for (size_t i = 0; i < count; i++)
        model->best_fit = fmin(model->best_fit, fitted_at(model, points + i * dimensions));
    return model;
}

double surrogate_predict(const Surrogate *surrogate, const double *point) {
    return surrogate->lowest + surrogate->knee * expm1(fitted_at(surrogate, point));
}

double surrogate_expected_gain(const Surrogate *surrogate, const double *point) {
    const double gain = surrogate->best_fit - fitted_at(surrogate, point);
    double prior;
    kernel_row(surrogate, point, point, 1, &prior);
    cholesky_forward(surrogate->factor, surrogate->count, surrogate->count, surrogate->scratch);
    const double explained = vector_dot(surrogate->scratch, surrogate->scratch, surrogate->count);
    const double doubt = DOUBT_FACTOR * sqrt(surrogate->variance * fmax(prior - explained, 1e-16)), z = gain / doubt;
    return surrogate->knee * (gain * normal_cdf(z) + doubt * exp(-z * z / 2) / sqrt(2 * M_PI));
}
