/* An ensemble at work: it fills in missing features, asks the members, adds the bias, blends, and gives an interval.
 * Observations keep the members, the bias, the blend and the interval up to date. Not for two threads at once. */
#pragma once

#include "models/ensemble/ensemble.h"
#include "models/ensemble/imputer.h"

typedef struct Predictor Predictor;

/* `rows` are those that the ensemble was fitted to, or some of them; only model files need none. The ensemble is
 * borrowed. With Gaussian processes this takes time cubic in the rows. */
Predictor *predictor_create(const Ensemble *ensemble, const TrainingRows *rows);

/* The same from an imputer, which is borrowed, and the rows that it completed once the norms had been applied. */
Predictor *predictor_create_with(const Ensemble *ensemble, const TrainingRows *complete, Imputer *imputer);
void predictor_destroy(Predictor *predictor);
DEFINE_AUTO(Predictor, predictor_destroy)

/* In the target's units. */
typedef struct {
    double value;     /* NaN if what is missing carries most of the model */
    double low, high; /* a 90% interval for the next measurement; NaN until it is calibrated */
    double deviation; /* the scale of the interval, with no feature missing */
    double guessed;   /* the standard deviation that missing features add */
    double update;    /* how far observations have moved the bias since the fit */
    size_t far_input; /* one that is far from the training rows, or NONE */
    bool new_product; /* others are known, and this one is not */
} Prediction;

/* It uses all observations so far, so for material of the past it is an estimate with hindsight. With DEVIATION_NONE
 * the value is good to a small part of the interval, and there may be no interval. */
Prediction predictor_predict(Predictor *predictor, const ModelQuery *query, DeviationEffort effort);

/* Gives the limit of a product that has no result yet. */
void predictor_expect(Predictor *predictor, ProductId product, double limit);

/* Writes the observation's hindcast, and then learns from it. */
void predictor_observe(Predictor *predictor, const double *features, Observation *observation);

/* For each input: the prediction, less what it would be with that input's features at their usual values for the
 * product. NaN where there are no rows to take them from. */
void predictor_effects(Predictor *predictor, const ModelQuery *query, double *effects);

/* How many more observations the interval needs. */
size_t predictor_observations_to_calibrate(const Predictor *predictor);

/* The predictions that are blended, as [{"name", "weight", "estimate"}]. */
json_t *predictor_members(Predictor *predictor, const ModelQuery *query);
