/* The artificial fish swarm: minimises any function over a box, by preying, swarming and following. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t dimensions;
    const double *low, *high;
    double (*cost)(void *context, const double *point); /* NaN counts as the worst */
    void *context;
    size_t evaluations;  /* how often `cost` is called, at most */
    size_t fish;         /* 0 suits the number to the evaluations */
    const double *start; /* optional: where the first fish begins */
    uint64_t seed;
} FishSwarm;

/* Writes the best point that it met, and returns its cost. */
double fish_swarm_minimize(const FishSwarm *task, double *best);
