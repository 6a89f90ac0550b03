/* Whether the latest of a few, noisy lab residuals lie to one side by more than chance. */
#pragma once

#include <stddef.h>

typedef struct {
    double evidence; /* a CUSUM as a fraction of its threshold: 0 is none, and over 1 is enough */
    size_t count;    /* of the latest residuals, that it rests on */
    double mean;     /* of those */
} Disagreement;

/* The residuals are in time order, each with the deviation that it was expected to have, or NaN. `chance` is the
 * tolerated one of a false finding, for each residual. A scatter under `least_scatter` is taken for that. No single
 * residual is ever enough. */
Disagreement disagreement_of(const double *residuals, const double *deviations, size_t count, double chance,
                             double least_scatter);
