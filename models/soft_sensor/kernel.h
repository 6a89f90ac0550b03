/* How alike the lab results of two pieces of material are expected to be: a Gaussian process's covariance.
 *
 * It is a sum. The steady part is a constant, a linear term and a curved one in the features, each feature weighted by
 * its relevance. The moving part is a wander in time alone, and a regime: a curve that itself changes with time.
 * Each product has an offset, and each result its noise. All is in units of the target's variance. */
#pragma once

#include "models/soft_sensor/evidence.h"

/* Two ways to look at the same rows; they err differently, so their mean is better than either. */
typedef enum {
    VIEW_SHARP,  /* each window alone, which finds a delay; and the target's square root, which tames its peaks */
    VIEW_SMOOTH, /* the mean from now back to each window's end, which suits mixing and few results */
    VIEW_COUNT
} View;

/* Turns features and targets into a view's standard units. */
typedef struct {
    Layout layout;
    View view;
    double *means, *gains;
    bool rooted;
    double target_mean, target_deviation;
} Lens;

/* `rows` must have no holes. */
Lens *lens_create(const Layout *layout, View view, const Dataset *rows);
void lens_destroy(Lens *lens);
DEFINE_AUTO(Lens, lens_destroy)

void lens_features(const Lens *lens, const double *features, double *standard);
double lens_target(const Lens *lens, double value);

typedef enum {
    LINEAR,
    CURVE,
    CURVE_RATE,
    WANDER,
    WANDER_TIME,
    REGIME,
    REGIME_RATE,
    REGIME_TIME,
    OFFSET,
    NOISE,
    SCALE_COUNT
} Scale;

/* All that tuning chooses. `coordinates` are logarithms, in standard deviations of their prior: the scales, how fast
 * relevance fades with a window's age, then a relevance for each input, for each window, and for each feature. */
typedef struct {
    double *coordinates;
    double gap;    /* the usual time between results, which the prior's times are multiples of */
    double spread; /* of the relevances' prior */
} KernelTuning;

/* Nothing beyond can win, and exp() would overflow. */
#define FURTHEST_COORDINATE 12

size_t kernel_coordinate_count(const Layout *layout);

typedef struct {
    double scales[SCALE_COUNT];
    double weights[]; /* one for each feature */
} Kernel;

/* Free it. */
Kernel *kernel_create(const Layout *layout, const KernelTuning *tuning);

/* From the slopes along the logarithms of the scales and the weights to those along the coordinates. */
void kernel_pull_back(const Layout *layout, const KernelTuning *tuning, const double *by_scale, const double *by_weight,
                      double *by_coordinate);

/* For `count` rows: how long ago each is on the wander's clock and the regime's, and exp() of the negatives. */
typedef struct {
    double *wander, *regime, *wander_fade, *regime_fade;
} Ages;

/* `space` holds 4 * count numbers. */
Ages kernel_ages(const Kernel *kernel, const double *times, size_t count, double time, double *space);

typedef struct {
    double linear, curve, wander, regime;
    double curve_slope, regime_slope; /* along the squared distance */
} Terms;

/* `dot` and `distance` (squared) are between the weighted features. */
static inline __attribute__((always_inline)) Terms kernel_terms(const double *scales, double dot, double distance,
                                                                const Ages *ages, size_t row) {
    const double near = 1 + scales[CURVE_RATE] * distance, local = 1 + scales[REGIME_RATE] * distance;
    const double both = 1 / (near * local), curve = both * local, regime = both * near;
    Terms terms = {.linear = scales[LINEAR] * dot,
                   .curve = scales[CURVE] * curve,
                   .wander = scales[WANDER] * (1 + ages->wander[row]) * ages->wander_fade[row],
                   .regime = scales[REGIME] * regime * ages->regime_fade[row]};
    terms.curve_slope = -terms.curve * curve * scales[CURVE_RATE];
    terms.regime_slope = -terms.regime * regime * scales[REGIME_RATE];
    return terms;
}

static inline double terms_steady(Terms terms) {
    return 1 + terms.linear + terms.curve;
}

/* The least noise, which keeps the matrix positive definite whatever tuning chooses. */
#define NOISE_FLOOR 1e-4

/* Of one result, but for its product's offset. `norm` is its weighted features' sum of squares. */
static inline double kernel_variance(const Kernel *kernel, double norm) {
    const double *scales = kernel->scales;
    return 1 + scales[LINEAR] * norm + scales[CURVE] + scales[WANDER] + scales[REGIME] + scales[NOISE] + NOISE_FLOOR;
}

/* What tuning minimises: the negative logarithm of the coordinates' posterior, but for a constant. */
double kernel_cost(const Layout *layout, View view, const Dataset *rows, const KernelTuning *tuning, double *gradient);

/* Moves the coordinates towards the most probable ones, in at most so many evaluations. `rows` must have no holes. */
void kernel_tune(const Layout *layout, View view, const Dataset *rows, size_t evaluations, KernelTuning *tuning);
