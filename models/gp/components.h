/* The leading principal components of a set of points. */
#pragma once

#include "models/kernels/kernels.h"

/* Approximately the `count` directions along which the points spread most, by subspace iteration. `count` is a multiple
 * of PADDING. The result has a row for each column of `points`, and `count` columns that are orthonormal, or zero where
 * the points span fewer. Free it. */
float *principal_directions(const FloatColumns *points, size_t count);
