/* Shared by norms.c, which applies norms, and norms_fit.c, which finds and stores them. */
#pragma once

#include "models/ensemble/norms.h"

/* An input that is set by the product. */
typedef struct {
    size_t index;
    double mean;     /* over all products */
    double within;   /* the deviation within one, as in the average product */
    double between;  /* the deviation of the products' usual values */
    bool multiplied; /* its departures grow with its usual value, as a flow's do */
} RecipeInput;

typedef struct {
    ProductId id;
    double level; /* what its limit suggests, or its nearest product; the members learn the rest as its offset */
    double mean;  /* of its rows' transformed target; NaN if it came after the fit */
    double *usual, *gains; /* for each recipe input; a gain turns its units into deviations */
} ProductNorm;

typedef struct {
    ProductId id;
    double limit;
} ExpectedProduct;

struct Norms {
    FeatureLayout layout;
    double power;                   /* as in a TargetNorm. Unless it is 0, levels and means here are logarithms */
    double mean;                    /* of the products' target */
    double limit_mean, limit_slope; /* along the logarithm of a limit; the slope is 0 if limits say nothing */
    double kinship;                 /* the share of its nearest product's offset that a product has too */
    ARRAY(RecipeInput) inputs;
    ARRAY(ProductNorm) products;
    ARRAY(ExpectedProduct) expected;
    ProductNorm unknown; /* of the query in progress */
    double *departures;  /* likewise */
};

Norms *norms_empty(const FeatureLayout *layout);

/* Call once the inputs are known. */
void norms_reserve(Norms *norms);

/* `usual` has a value for each recipe input, and is copied. */
void norms_add_product(Norms *norms, ProductId id, double level, double mean, const double *usual);

/* The mean of so many rows is drawn towards the mean of all products by as much as it may be chance. */
double usual_from_mean(const RecipeInput *input, double mean, double rows);

double level_from_limit(const Norms *norms, double limit);

/* Among those of the fit, but for `except`. NULL if there is none, or no input tells them apart. */
const ProductNorm *nearest_product(const Norms *norms, const double *usual, ProductId except);
