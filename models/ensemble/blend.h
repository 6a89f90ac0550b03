/* Weights for several predictions of one value: non-negative, summing to one, and chosen to minimise the squared error
 * of their weighted sum plus a penalty for leaving the prior weights. */
#pragma once

#include "base/memory.h"

typedef struct Blend Blend;

/* `prior` need not sum to one. */
Blend *blend_create(const double *prior, size_t count);
void blend_destroy(Blend *blend);
DEFINE_AUTO(Blend, blend_destroy)

const double *blend_weights(const Blend *blend);
double blend_mix(const Blend *blend, const double *predictions);

/* Online: older errors fade, and a wild one is clipped. The predictions must have been made before `value` was known.
 */
void blend_learn(Blend *blend, const double *predictions, double value);

/* In one batch: `predictions` has a row for each value. A row whose value is NaN is left out. A prediction with a prior
 * of zero gains weight without a penalty. */
void blend_fit(Blend *blend, const double *predictions, const double *values, size_t rows);
