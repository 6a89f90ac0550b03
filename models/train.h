/* Training: a pure function of rows, settings and seed, bounded by counts and never by the clock. The result does not
 * depend on the number of threads. */
#pragma once

#include "models/model.h"

typedef enum { SEARCH_GRID, SEARCH_FAST, SEARCH_FISH } Search;
typedef enum { SCREEN_GRA, SCREEN_GRA_MEAN, SCREEN_OFF } Screen;
typedef enum { EVOLVE_OFF, EVOLVE_WEIGHTS, EVOLVE_SPLIT, EVOLVE_BOTH } Evolve;

/* SCALE_RANGE is the papers': [0, 1], or [-1, 1] for a network. SCALE_STANDARD is mean 0, deviation 1. Both apply to
 * inputs and targets. */
typedef enum { SCALE_RANGE, SCALE_STANDARD } ScaleRule;

enum { TRAIN_MIN_ROWS = 10, FIT_MIN_ROWS = 2, MAX_CANDIDATES = 64 };

/* The values that a search may choose from. With none, it uses its own, which suit the scaling. */
typedef struct {
    size_t count;
    double values[MAX_CANDIDATES];
} Candidates;

typedef struct {
    Method method;
    Search search; /* for the SVR */
    Screen screen;
    Evolve evolve; /* for the network */
    ScaleRule scaling;
    uint64_t seed;
    size_t folds; /* blocks in row order */
    size_t threads;
    Candidates c, gamma, epsilon, hidden, decay, penalty;

    size_t networks; /* how many, from different starting weights, are averaged */
    size_t epochs;   /* the most for one network */
    size_t patience; /* timely termination after so many epochs without gain; 0 trains on all rows to the end */
    size_t population, generations; /* of the genetic algorithm; of the outer one where they are nested */
    size_t stall;                   /* it ends early after so many generations without gain */

    /* Optional, one for each input, borrowed. */
    const double *input_weights; /* multiplies the scaled input; 0 leaves it out */
    const bool *pinned;          /* never screened out */

    /* Optional. Called on the caller's thread as each stage goes from 0 to 1. */
    void (*progress)(void *context, const char *stage, double fraction);
    void *progress_context;
} TrainSettings;

/* Those of `millwatch train`: auto, grid, GRA, no evolution, range scaling, 5 folds, seed 1, one thread. */
TrainSettings train_defaults(void);

/* The words of `millwatch train`, for the keys "method", "search", "screen", "evolve" and "scaling". A NULL word leaves
 * the setting as it is. */
Status train_set_word(TrainSettings *settings, const char *key, const char *word, Error *error);

/* For the keys "c", "gamma", "epsilon", "hidden", "decay" and "penalty". An empty list leaves it as it is. */
Status train_set_list(TrainSettings *settings, const char *key, const double *values, size_t count, Error *error);

/* Sets the method, and leaves its search one candidate. */
Status train_set_tuning(TrainSettings *settings, const Tuning *tuning, Error *error);

/* Screens, searches, cross-validates, then fits on all rows. The model keeps a copy of them, or of a large table a
 * sample. Constant inputs are not read. Too few rows, a number that is not finite, a constant target or no varying
 * input are refused. */
Status train_model(const Dataset *rows, const TrainSettings *settings, Model **model, Error *error);

/* The cheap path, for learners that refit often. These two never screen, and refuse as train_model does. */

/* Only the search, for `settings->method`, which must not be auto. `out_of_fold` may be NULL; else it gets the winner's
 * cross-validated predictions, rows by outputs. */
Status tune_model(const Dataset *rows, const TrainSettings *settings, Tuning *tuning, double *out_of_fold,
                  Error *error);

/* One fit with the given hyper-parameters: no search, no cross-validation. The model keeps no rows. */
Status fit_model(const Dataset *rows, const TrainSettings *settings, const Tuning *tuning, Model **model, Error *error);
