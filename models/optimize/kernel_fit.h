/* A cheap stand-in for a costly function of a few dozen trials: a least-squares SVR whose kernel is a Gaussian with a
 * width for each input, plus one such for each input alone, plus a quadratic trend. Unlike the epsilon-SVR it has a
 * likelihood, by which the fish swarm chooses its settings, and it knows where it is unsure. Not for two threads. */
#pragma once

#include "base/memory.h"

enum { KERNEL_FIT_MAX_INPUTS = 20 };

/* Whether the inputs are expected to act mostly together, or each on its own. */
typedef enum { EFFECTS_JOINT, EFFECTS_SEPARATE } Effects;

typedef struct KernelFit KernelFit;

/* The points, one after the other, lie about the cube from 0 to 1. There must be at least one. */
KernelFit *kernel_fit_create(const double *points, const double *values, size_t count, size_t dimensions,
                             Effects effects, uint64_t seed);
void kernel_fit_destroy(KernelFit *model);

/* The negative logarithm of how plausible the fit is, to compare fits of the same values. */
double kernel_fit_cost(const KernelFit *model);

double kernel_fit_predict(const KernelFit *model, const double *point);

/* By how much a trial at the point is expected to undercut the lowest so far, given how unsure the model is there. */
double kernel_fit_expected_gain(const KernelFit *model, const double *point);
