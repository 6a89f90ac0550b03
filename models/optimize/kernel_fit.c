#include "models/optimize/kernel_fit.h"

#include <math.h>

#include "models/fish_swarm.h"
#include "models/linear_algebra.h"
#include "models/statistics.h"

/* The swarm searches the logarithms of these, and then of each input's gamma. */
enum { TREND, NOISE, KNEE, MINOR_PART, FIRST_GAMMA, MAX_SETTINGS = FIRST_GAMMA + KERNEL_FIT_MAX_INPUTS };

enum { TUNING_EVALUATIONS = 600 };

/* What a few trials cannot settle alone. */
typedef struct {
    double gamma, gamma_spread; /* the spread is of their logarithms */
    double least_knee;          /* in ranges of the values */
} Expectation;

struct KernelFit {
    size_t count, dimensions;
    double *points, *values;
    double lowest, range;
    Effects effects;
    Expectation expected;

    double gammas[KERNEL_FIT_MAX_INPUTS];
    double joint, separate, trend; /* the weights of the kernel's parts */
    double noise;                  /* the inverse of the SVR's C */
    double knee;                   /* values further than this above the lowest are compressed by a logarithm */
    double centre, variance, best_fit, cost;
    double *factor, *weights, *targets, *scratch, *gaussians;
};

void kernel_fit_destroy(KernelFit *model) {
    if (!model)
        return;
    free(model->points);
    free(model->values);
    free(model->factor);
    free(model->weights);
    free(model->targets);
    free(model->scratch);
    free(model->gaussians);
    free(model);
}

/* The kernel between a point and each of `count` others. Its constant part is the SVR's bias. */
static void kernel_row(const KernelFit *model, const double *point, const double *others, size_t count, double *row) {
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
        row[i] = 1 + model->joint * joint + model->separate * separate +
                 model->trend * (1 + product + squares + 0.3 * product * product);
    }
}

static void take_settings(KernelFit *model, const double *logs) {
    model->trend = exp(logs[TREND]);
    model->joint = model->effects == EFFECTS_JOINT ? 1 : exp(logs[MINOR_PART]);
    model->separate = model->effects == EFFECTS_SEPARATE ? 1 : exp(logs[MINOR_PART]);
    model->noise = exp(logs[NOISE]);
    model->knee = exp(logs[KNEE]) * model->range;
    for (size_t k = 0; k < model->dimensions; k++)
        model->gammas[k] = exp(logs[FIRST_GAMMA + k]);
}

/* Fits the weights, and returns the negative logarithm of the values' likelihood. */
static double fit_weights(KernelFit *model) {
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

/* Widths of about half a range, and alike. Separate effects are a sum, which compressing its values would undo. */
static Expectation expectation_of(Effects effects, size_t dimensions) {
    return effects == EFFECTS_JOINT ? (Expectation){8 / (double)dimensions, 1, 0.01} : (Expectation){4, 0.5, 1};
}

/* It also prefers little noise. */
static double implausibility(const KernelFit *model, const double *logs) {
    const double mean = mean_of(logs + FIRST_GAMMA, model->dimensions);
    double cost = pow(mean - log(model->expected.gamma), 2) / 2;
    for (size_t k = 0; k < model->dimensions; k++)
        cost += pow((logs[FIRST_GAMMA + k] - mean) / model->expected.gamma_spread, 2) / 2;
    return cost + 0.1 * logs[NOISE];
}

static double settings_cost(void *context, const double *logs) {
    KernelFit *model = context;
    take_settings(model, logs);
    return fit_weights(model) + implausibility(model, logs);
}

static void tune(KernelFit *model, uint64_t seed) {
    double low[MAX_SETTINGS] = {log(1e-3), log(1e-7), log(model->expected.least_knee), log(1e-3)},
           high[MAX_SETTINGS] = {log(1e3), 0, log(30), log(10)};
    double start[MAX_SETTINGS] = {log(0.1), log(1e-6), log(10), log(0.01)}, best[MAX_SETTINGS];
    for (size_t k = FIRST_GAMMA; k < FIRST_GAMMA + model->dimensions; k++) {
        low[k] = log(0.03);
        high[k] = log(100);
        start[k] = log(model->expected.gamma);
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
    model->cost = settings_cost(model, best);
}

static double fitted_at(const KernelFit *model, const double *point) {
    kernel_row(model, point, model->points, model->count, model->scratch);
    return model->centre + vector_dot(model->scratch, model->weights, model->count);
}

KernelFit *kernel_fit_create(const double *points, const double *values, size_t count, size_t dimensions,
                             Effects effects, uint64_t seed) {
    KernelFit *model = NEW(KernelFit, 1);
    *model = (KernelFit){.count = count,
                         .dimensions = dimensions,
                         .points = COPY(points, count * dimensions),
                         .values = COPY(values, count),
                         .lowest = quantile_of(values, count, 0),
                         .effects = effects,
                         .expected = expectation_of(effects, dimensions),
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

double kernel_fit_cost(const KernelFit *model) {
    return model->cost;
}

double kernel_fit_predict(const KernelFit *model, const double *point) {
    return model->lowest + model->knee * expm1(fitted_at(model, point));
}

double kernel_fit_expected_gain(const KernelFit *model, const double *point) {
    const double gain = model->best_fit - fitted_at(model, point);
    double prior;
    kernel_row(model, point, point, 1, &prior);
    cholesky_forward(model->factor, model->count, model->count, model->scratch);
    const double explained = vector_dot(model->scratch, model->scratch, model->count);
    const double doubt = sqrt(model->variance * fmax(prior - explained, 1e-16)), z = gain / doubt;
    return model->knee * (gain * normal_cdf(z) + doubt * exp(-z * z / 2) / sqrt(2 * M_PI));
}
