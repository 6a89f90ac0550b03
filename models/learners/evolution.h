/* Genetic algorithms over a network's initial weights, over the split into training and validation rows, and the
 * first nested inside the second. Fitness is R2 on rows that are set aside beforehand, so no split can move them. */
#pragma once

#include "models/learners/learner.h"

typedef struct {
    const Problem *problem;
    NetworkShape shape;
    double decay;
    const size_t *rows; /* that it may use */
    size_t row_count;
    uint64_t seed;
    const char *stage; /* for progress */
} Evolution;

/* Writes the last generation's `count` best trained networks, at most the population. Adds each generation's best
 * 1 - R2 to `generations`, unless that is NULL. */
void evolve_networks(const Evolution *evolution, size_t count, float *weights, Trace *generations);
