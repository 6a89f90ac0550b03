/* Faults of known cause on the simulated press line, and what the example's monitor says of them. */
#pragma once

#include "tests/support/simulated.h"

typedef enum { CAUSE_GLUE, CAUSE_WET, CAUSE_HARDENER, CAUSE_WET_AND_HARDENER, CAUSE_COUNT } KnownCause;

typedef struct {
    uint64_t seed;
    KnownCause cause;
    double size; /* 1 for 20% less glue, 30% more moisture or 40% less hardener */
    Duration history, length;
} CauseStudy;

typedef struct {
    size_t right, all;
} Score;

/* A cause is right if it is the input that the fault changed. */
typedef struct {
    Score alerts;       /* `limit` and `drift`, as raised during the fault, by the first cause that they name */
    Score novelties;    /* by the input that they name */
    Score hours;        /* the first cause of a fall in `status`, once an hour */
    double drift_hours; /* until `drift` was raised, or infinite */
    double clear_hours; /* from the repair until no `drift` stood, or infinite after three days */
    double fall;        /* of the true bond, as a share of the products' usual one */
} CauseOutcome;

/* The monitor has the hardener as a further input, and its dose wanders. */
CauseOutcome study_cause(CauseStudy study);
