/* How well the example's monitor estimates the true bond of the simulated press line. */
#pragma once

#include "tests/support/simulated.h"

typedef struct {
    uint64_t seed;
    Duration period;
    Duration history, length; /* trained on before the start; scored after it */
    Duration lab_every;       /* 0 for 4 h */
    bool changing_speed;
    bool fixed_delays; /* each input gets its usual delay from the saw, in place of tracking by distance */
} PressStudy;

/* The RMSE, over the boards at the saw at each whole minute. */
double press_study_error(PressStudy study);
