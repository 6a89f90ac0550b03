/* Weights for several estimates of one thing: non-negative, summing to one, and chosen to minimise the recent squared
 * error of the mixture. They leave their starting values only as results give reason to. */
#pragma once

#include <stddef.h>

typedef struct Blend Blend;

/* `start` need not sum to one. */
Blend *blend_create(const double *start, size_t count);
void blend_destroy(Blend *blend);

const double *blend_weights(const Blend *blend);
double blend_mix(const Blend *blend, const double *voices);

/* `voices` must have been said before `value` was known. */
void blend_learn(Blend *blend, const double *voices, double value);
