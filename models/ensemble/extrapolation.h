/* Carries a model beyond its training rows. Out there kernels flatten and the slopes of inputs without weight are
 * noise, so the members are asked at the edge of the rows, and the clear slopes alone go on in a straight line. */
#pragma once

#include "models/training_rows.h"

typedef struct Extrapolation Extrapolation;

/* `rows` have no missing features. `slopes` has the model's slope along each feature, at several typical places. */
Extrapolation *extrapolation_create(const TrainingRows *rows, const double *slopes, size_t places);
void extrapolation_destroy(Extrapolation *trend);
DEFINE_AUTO(Extrapolation, extrapolation_destroy)

/* Moves the features back to the edge, and returns the change in the target from there to where they were. */
double extrapolation_clip(const Extrapolation *trend, double *features);
