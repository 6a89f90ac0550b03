/* Fills in missing features by their conditional mean given the known ones, under a multivariate normal model of the
 * training rows, and says how much error that adds to a model. */
#pragma once

#include "models/training_rows.h"

typedef struct Imputer Imputer;

/* `rows` may have missing features, and must not be empty. */
Imputer *imputer_create(const TrainingRows *rows);
void imputer_destroy(Imputer *imputer);
DEFINE_AUTO(Imputer, imputer_destroy)

/* Whatever is not finite is missing. False if nothing was. */
bool imputer_fill(Imputer *imputer, const double *features, double *filled);

/* Whether it is over six deviations from the feature's mean. */
bool imputer_is_far(const Imputer *imputer, size_t feature, double value);

/* The input whose current value is furthest out, if any is far; else NONE. */
size_t imputer_far_input(const Imputer *imputer, const double *features);

/* Fills the rows, and clips them at twelve deviations. Outlying values of the target are clipped too. */
void imputer_complete(Imputer *imputer, TrainingRows *rows);

double imputer_mean(const Imputer *imputer, size_t feature);
double imputer_deviation(const Imputer *imputer, size_t feature);

/* The model's slope along each feature, at several typical places, one after another. */
void imputer_set_slopes(Imputer *imputer, const double *slopes, size_t places);

/* The variance that filling these features adds to the model's error. */
double imputer_added_variance(Imputer *imputer, const double *features);

/* The share of the model's variance that is lost for good if the inputs without a current value stay away. */
double imputer_lost_share(Imputer *imputer, const double *features);
