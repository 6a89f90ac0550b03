/* Turns features and targets into the standard units that a Gaussian process works in. */
#pragma once

#include <math.h>

#include "models/training_rows.h"

/* Two transforms of the same rows. They err differently, so their blend is better than either. */
typedef enum {
    GP_SHARP,  /* each window alone, which finds a delay; and the square root of a target that is never negative */
    GP_SMOOTH, /* the mean from now back to each window's end, which suits mixing and few rows */
} GpView;

typedef struct {
    FeatureLayout layout;
    GpView view;
    double *means, *gains; /* of each transformed feature; the gain of a constant one is 0 */
    bool rooted;           /* the target is replaced by its square root */
    double target_mean, target_deviation;
} GpScaler;

GpScaler *gp_scaler_create(GpView view, const TrainingRows *rows);
void gp_scaler_destroy(GpScaler *scaler);
DEFINE_AUTO(GpScaler, gp_scaler_destroy)

/* The `count` features that are listed, in rising order, or the first so many if `features` is NULL. `standard` must
 * have room for all features. */
void gp_scale_features(const GpScaler *scaler, const ModelQuery *query, const size_t *features, size_t count,
                       double *standard);
double gp_scale_target(const GpScaler *scaler, double value);

static inline double gp_seconds(Time time) {
    return time == NO_TIME ? (double)NAN : duration_seconds(time);
}
