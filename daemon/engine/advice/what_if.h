/* Trying settings on a monitor's models, and finding out where they can be believed. */
#pragma once

#include <math.h>

#include "daemon/engine/monitor.h"

/* An effect smaller than this many standard deviations of the estimate's error is no effect. */
#define LEAST_EFFECT 0.5

typedef struct {
    const Monitor *monitor;
    Frame frame; /* the live one, but for what is being tried */
} WhatIf;

typedef struct {
    Estimate estimate;
    double risk;
    bool familiar; /* the models have seen the like */
} Prospect;

WhatIf *what_if_create(const Monitor *monitor);
void what_if_destroy(WhatIf *what_if);
DEFINE_AUTO(WhatIf, what_if_destroy)

/* Holds an input at a value, as if it had been there for long; NaN puts back what is live. */
void what_if_set(WhatIf *what_if, size_t input, double value);
Prospect what_if_run(const WhatIf *what_if);

/* What the models know of one input, with the others as they are now. */
typedef struct {
    size_t input;
    double now;
    Range seen;      /* in the training rows of the present product, their extremes left out */
    Range trusted;   /* the part of that, and of `adjust.range`, where the estimate moves the way it should */
    double effect;   /* on the estimate, of going from the lowest seen to the highest */
    char doubt[256]; /* why it gets no advice, or empty */
} Lever;

/* `allowed` limits `trusted`. */
Lever lever_examine(WhatIf *what_if, size_t input, Range allowed);
