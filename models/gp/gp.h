/* Gaussian process regression that takes in each new observation at once.
 *
 * Features are standardised and multiplied by the roots of their relevances, which gives a point x. For two points, let
 * d = |x - x'|^2 and a = |t - t'|, the time between them. In units of the target's variance, their covariance k is
 *
 *       1 + LINEAR x.x'                                    gains and delays
 *     + CURVE / (1 + CURVE_RATE d)                         what is not linear (rational quadratic)
 *     + DRIFT (1 + a/DRIFT_TIME) exp(-a/DRIFT_TIME)        bias that fades with age (Matern 3/2)
 *     + LOCAL exp(-a/LOCAL_TIME) / (1 + LOCAL_RATE d)      bias that also fades with distance
 *     + the variance of the level at the earlier time      bias that lasts (see GpLevel)
 *     + OFFSET if the products are the same
 *     + NOISE if they are one observation                  more of it for one with fewer specimens.
 *
 * With K = L L' the covariance of the rows, y their targets and k their covariances with a query,
 *
 *     mean = k' inverse(K) y        variance = k(query, query) - |inverse(L) k|^2.
 *
 * A new observation adds one row to L. The constant, linear and offset terms of the mean are summed over the rows ahead
 * of time. In d, the product x.x' is taken over the rows' leading principal components alone, so a mean costs little
 * however many features there are.
 *
 * Rasmussen and Williams, Gaussian Processes for Machine Learning (2006): algorithm 2.1, section 4.2 for the terms and
 * section 5.4.1 for the tuning. */
#pragma once

#include "models/gp/covariance.h"

typedef struct Gp Gp;

/* `rows` must not be empty. Neither they nor any later query may have missing features. Nothing is borrowed. */
Gp *gp_create(GpView view, const GpCovariance *covariance, const TrainingRows *rows);
void gp_destroy(Gp *gp);
DEFINE_AUTO(Gp, gp_destroy)

/* An observation far from its prediction moves the mean no more than one three deviations away. */
void gp_observe(Gp *gp, const double *features, const Observation *observation);

typedef enum {
    DEVIATION_NONE,
    DEVIATION_RECENT, /* with many rows, the last one is reused while the queries change little */
    DEVIATION_EXACT,  /* takes time square in the rows */
} DeviationEffort;

/* In the target's units. The parts of `value` are given only by GP_SMOOTH, whose target is not transformed. */
typedef struct {
    double value;
    double deviation; /* of the next observation, or NaN */
    double drift;     /* from the DRIFT and LOCAL terms */
    double offset;
    double update; /* from the observations since gp_create() */
} GpPrediction;

/* From the rows that had been reported at `known_at`, not counting any that come after a later one. NEVER for all. */
GpPrediction gp_predict(Gp *gp, const ModelQuery *query, Time known_at, DeviationEffort effort);

/* For GP_SHARP: the mean's slope along each feature. */
void gp_slopes(Gp *gp, const ModelQuery *query, double *slopes);

/* The extra noise with which a row would weigh as little as gp_observe() would have let it. */
double gp_outlier_noise(const Gp *gp, size_t row);

bool gp_knows_product(const Gp *gp, ProductId product);
