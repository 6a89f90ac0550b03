/* The rule of the reinforcement loop: verify predictions against the truth, and while their error is above the goal,
 * add the verified rows and refit. In the service the truth is the lab or a sensor; in `optimize`, a trial. */
#pragma once

#include <stddef.h>

typedef enum {
    ERROR_RMS,      /* in the target's units */
    ERROR_RELATIVE, /* the mean absolute error, as a fraction of the mean size of what was measured */
} ErrorMeasure;

typedef struct {
    ErrorMeasure measure;
    double goal;   /* NaN to refit whenever there are enough new rows */
    size_t enough; /* rows to judge by */
} ReinforcementRule;

typedef enum { STEP_WAIT, STEP_GOAL_MET, STEP_REFIT } ReinforcementStep;

typedef struct {
    ReinforcementStep step;
    double error; /* NaN if no row was both predicted and measured */
    size_t rows;  /* that were measured */
} Verification;

/* Each prediction must have been made before its measurement was known. A row with no measurement is left out. One with
 * no prediction is a new row, but the goal is met only by `enough` predicted ones. */
Verification reinforcement_verify(ReinforcementRule rule, const double *predicted, const double *measured,
                                  size_t count);
