/* The reinforcement loop for settings that are costly to measure: fit a model to the trials, optimise on the model,
 * verify, add, refit. The next step is a pure function of the trials so far, so a run that was interrupted goes on as
 * it would have. */
#pragma once

#include "models/optimize/kernel_fit.h"

enum { MAX_VARIED = KERNEL_FIT_MAX_INPUTS };

typedef struct {
    size_t dimensions;
    double low[MAX_VARIED], high[MAX_VARIED];
    bool maximize;
    double goal; /* for the relative error of verified predictions; 0 spends the whole budget */
    size_t budget;
    uint64_t seed;
} Problem;

typedef struct {
    double settings[MAX_VARIED];
    double predicted; /* before it was measured; NaN if it was not */
    double measured;
    bool given; /* from an earlier table, so it is not counted in the budget */
} Trial;

typedef ARRAY(Trial) Trials;

typedef enum {
    NEXT_SPREAD, /* measure a point of the space-filling start */
    NEXT_VERIFY, /* measure what the model holds most promising */
    NEXT_GOAL_MET,
    NEXT_BUDGET_SPENT,
} NextStep;

/* For the first two steps, `*trial` gets the settings to measure and the prediction for them. */
NextStep optimize_next(const Problem *problem, const Trials *trials, Trial *trial);

/* The best that was measured within the problem's ranges, or NULL. */
const Trial *optimize_best(const Problem *problem, const Trials *trials);

/* How many trials count in the budget. */
size_t optimize_spent(const Trials *trials);

/* A space-filling design of `count` trials, of which only the settings are filled in. Free it. */
Trial *optimize_spread(const Problem *problem, size_t count);
