/* What is normal for each product: its usual inputs and its level of the target.
 *
 * Between products the inputs differ by recipe, and the target by design. Within one they differ by what went right or
 * wrong, and that is alike for all products. Members that learn from departures therefore pool all results, and need
 * few of any one product. */
#pragma once

#include "models/training_rows.h"

typedef struct Norms Norms;

/* NULL if the rows do not show both several products and the scatter within them. All functions take NULL, and then
 * change nothing. */
Norms *norms_create(const TrainingRows *rows);
Norms *norms_copy(const Norms *norms);
void norms_destroy(Norms *norms);
DEFINE_AUTO(Norms, norms_destroy)

json_t *norms_to_json(const Norms *norms);
bool norms_from_json(const json_t *json, const FeatureLayout *layout, Norms **norms);

/* Whether members that were tuned under one can serve under the other. */
bool norms_alike(const Norms *a, const Norms *b);

/* Gives the limit of a product that has no result yet. It has no effect on one that has. */
void norms_expect(Norms *norms, ProductId product, double limit);

/* A new product's first row becomes its norm. */
void norms_adopt(Norms *norms, const double *features, const Observation *observation);

/* Turns a product's target into what members learn, and back: its Box-Cox transform, less that of its level. */
typedef struct {
    double power; /* from near 0, where effects are in proportion to the level, to 1; 0 leaves the target as it is */
    double scale; /* the average product's level */
    double level; /* the product's own, transformed */
} TargetNorm;

double target_to_departure(TargetNorm norm, double value);
double target_from_departure(TargetNorm norm, double departure);

/* The slope of target_from_departure() at that value of the target. */
double target_unit(TargetNorm norm, double value);

typedef struct {
    TargetNorm target;
    size_t far_input; /* the furthest out, if the inputs are those of another product; else NONE */
} QueryNorm;

/* Writes each feature as it would be in the average product. What is missing stays so. */
QueryNorm norms_apply(Norms *norms, const ModelQuery *query, size_t width, double *features);

/* A copy with features and values as the members learn them. New products are adopted. */
TrainingRows *norms_apply_to_rows(Norms *norms, const TrainingRows *rows);

/* Of a product that has a norm, or else of the average one. */
TargetNorm norms_target(const Norms *norms, ProductId product);
