/* Estimates missing features from the known ones, by their correlations, and says what their loss costs a model. */
#pragma once

#include "models/soft_sensor/evidence.h"

typedef struct Filler Filler;

/* `rows` may have holes, and must not be empty. */
Filler *filler_create(const Dataset *rows);
void filler_destroy(Filler *filler);
DEFINE_AUTO(Filler, filler_destroy)

/* Whatever is not finite is missing. */
void filler_fill(Filler *filler, const double *features, double *filled);

/* Brings wild values to the edge of what is credible, so that one glitch cannot carry an estimate anywhere. */
void filler_tame(const Filler *filler, double *features);

/* Of the first `inputs` features, the one that is furthest out if any is far from all the rows; else NONE. */
size_t filler_stranger(const Filler *filler, const double *features, size_t inputs);

/* A copy that is filled and tamed, its lab values too. */
Dataset *filler_complete(Filler *filler, const Dataset *rows);

double filler_usual(const Filler *filler, size_t feature);
double filler_deviation(const Filler *filler, size_t feature);

/* Tells it of the model: its slope along each feature at one typical place. Give several. */
void filler_add_slopes(Filler *filler, const double *slopes);

/* The variance that filling these features adds to the model's error. */
double filler_added_variance(Filler *filler, const double *features);

/* The share of the model's variance that is lost for good if the inputs without a current value stay away. */
double filler_lost_share(Filler *filler, const double *features, size_t inputs);
