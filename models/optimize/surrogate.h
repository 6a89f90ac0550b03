/* A cheap stand-in for a costly function of a few dozen trials: a least-squares SVR whose kernel is a Gaussian with a
 * width for each input, plus one such for each input alone, plus a quadratic trend. Unlike the epsilon-SVR it has a
 * likelihood, by which the fish swarm chooses its settings, and it knows where it is unsure. Not for two threads. */
#pragma once

#include "base/memory.h"

enum { SURROGATE_MAX_INPUTS = 20 };

typedef struct Surrogate Surrogate;

/* The points, one after the other, lie about the cube from 0 to 1. There must be at least one. */
Surrogate *surrogate_fit(const double *points, const double *values, size_t count, size_t dimensions, uint64_t seed);
void surrogate_destroy(Surrogate *surrogate);
DEFINE_AUTO(Surrogate, surrogate_destroy)

double surrogate_predict(const Surrogate *surrogate, const double *point);

/* By how much a trial at the point is expected to undercut the lowest so far, given how unsure the model is there. */
double surrogate_expected_gain(const Surrogate *surrogate, const double *point);
