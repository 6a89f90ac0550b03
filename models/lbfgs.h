/* Limited-memory BFGS with a backtracking line search. It trains the networks and tunes the Gaussian processes. */
#pragma once

#include "base/memory.h"

/* Returns the value and writes the gradient. Both arrays are padded. An infinite value shortens the step. */
typedef double Objective(void *context, const float *point, float *gradient);

typedef struct {
    size_t memory;       /* steps remembered, at most LBFGS_MOST_MEMORY */
    double longest_step; /* Euclidean */
    double least_gain,
        least_relative_gain; /* it stops when a step promises less than this plus this share of the value */
} LbfgsRules;

typedef struct Lbfgs Lbfgs;

Lbfgs *lbfgs_create(const LbfgsRules *rules, size_t dimensions, Objective *objective, void *context);
void lbfgs_destroy(Lbfgs *search);
DEFINE_AUTO(Lbfgs, lbfgs_destroy)

/* Forgets earlier steps, and evaluates the objective once. */
void lbfgs_start(Lbfgs *search, const float *point);

/* Takes one step downhill and counts its evaluations off. False at a minimum, or when none are left. */
bool lbfgs_step(Lbfgs *search, size_t *evaluations_left);

const float *lbfgs_point(const Lbfgs *search);
double lbfgs_value(const Lbfgs *search);
