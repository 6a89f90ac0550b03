/* What following `millwatch advise` does on the simulated press line, whose truth is known. */
#pragma once

#include "tests/support/simulated.h"

typedef struct {
    uint64_t seed;
    bool wary_operator;
    Duration history, length; /* the operator alone runs the line through the history */
    double risk;
} AdviceStudy;

/* Over the running minutes after the history. */
typedef struct {
    double resin_percent; /* in the core */
    double rejects;       /* the share of board that is truly under its limit */
    double advised;       /* the share of the requests that got advice */
} AdviceOutcome;

/* Asks every hour. The advice becomes the set point; without any, the operator takes over again. */
AdviceOutcome study_following_advice(AdviceStudy study);

/* The same plant with a fixed set point after the history, or for 0 with the operator. */
AdviceOutcome study_without_advice(AdviceStudy study, double resin_percent);
