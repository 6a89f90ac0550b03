/* The hyper-parameters of the covariance in gp.h, and how they are chosen. */
#pragma once

#include "models/gp/scaler.h"
#include "models/kernels/kernels.h"

/* What tuning chooses. The coordinates are logarithms, in standard deviations of their prior: the scales, how fast
 * relevance fades with a window's age, and then a relevance for each input, for each window and for each feature. */
typedef struct {
    FeatureLayout layout;
    double gap;    /* the usual seconds between rows; the prior's time scales are multiples of it */
    double spread; /* the standard deviation of a relevance's prior, in the logarithm */
    double walk;   /* the variance that the level gains with each row, as a share of the noise's */
    size_t count;
    float coordinates[];
} GpParameters;

/* The usual `walk`. Tuning does not choose it, as a record in which nothing has changed yet would tune it away. */
#define GP_WALK 0.008

/* Beyond this the prior rules a coordinate out, and exp() would overflow. */
#define GP_FURTHEST_COORDINATE 12

/* At the centre of the prior. Free the results of these three. */
GpParameters *gp_parameters_create(const FeatureLayout *layout);
GpParameters *gp_parameters_copy(const GpParameters *parameters);

/* NULL unless they are sound, and for this layout. */
GpParameters *gp_parameters_from_json(const json_t *json, const FeatureLayout *layout);
json_t *gp_parameters_to_json(const GpParameters *parameters);

typedef struct {
    double scales[GP_SCALE_COUNT]; /* times are in seconds */
    double walk;                   /* the variance that the level gains with each row */
    double relevances[];           /* one for each feature */
} GpCovariance;

/* Free it. */
GpCovariance *gp_covariance(const GpParameters *parameters);

/* The chain rule: from slopes along the logarithms of the scales and relevances to slopes along the coordinates. */
void gp_coordinate_slopes(const GpParameters *parameters, const double *by_scale, const double *by_relevance,
                          double *by_coordinate);

/* The least noise, which keeps the matrix positive definite whatever tuning chooses. */
#define GP_NOISE_FLOOR 1e-4

/* k(x, x) for one observation. `norm` is x.x. */
static inline double gp_prior_variance(const double *scales, double norm, double offset) {
    return 1 + scales[GP_LINEAR] * norm + scales[GP_CURVE] + scales[GP_DRIFT] + scales[GP_LOCAL] + offset +
           scales[GP_NOISE] + GP_NOISE_FLOOR;
}

/* The part of the bias that never fades: a slow random walk, and a jump at each recorded change. */
typedef struct {
    Changes changes;
    Time from;
    double rate; /* the walk's variance for each microsecond */
} GpLevel;

GpLevel gp_level_of(const TrainingRows *rows, double walk);

/* Its variance at that time, which is also its covariance with any later time. */
double gp_level_variance(const GpLevel *level, Time time);

/* With room for the ages of `capacity` rows. Free its `drift_age`. */
GpPairs gp_pairs_create(const double *scales, size_t capacity);

/* What tuning minimises: the negative logarithm of the coordinates' posterior, but for a constant. */
double gp_cost(GpView view, const TrainingRows *rows, const GpParameters *parameters, float *gradient);

/* Moves the parameters towards the most probable ones for `rows`, which must have no missing features. The effort is
 * bounded, and is halved for parameters that were tuned before. */
void gp_tune(GpView view, const TrainingRows *rows, bool tuned_before, GpParameters *parameters);
