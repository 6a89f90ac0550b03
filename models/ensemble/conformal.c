#include "models/ensemble/conformal.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define COVERAGE 0.9
#define ADAPTATION 0.01
#define WIDEST_CORRECTION 0.09

static size_t place_of(const double *sorted, size_t count, double score) {
    size_t place = 0;
    while (place < count && sorted[place] < score)
        place++;
    return place;
}

void conformal_add(Conformal *conformal, double score) {
    const double quantile = conformal_quantile(conformal);
    if (!isnan(quantile)) {
        const double correction = conformal->correction + ADAPTATION * (COVERAGE - (score <= quantile));
        conformal->correction = CLAMP(correction, -WIDEST_CORRECTION, WIDEST_CORRECTION);
    }
    double *slot = &conformal->scores[conformal->count % CONFORMAL_MEMORY], *sorted = conformal->sorted;
    size_t held = MIN(conformal->count, CONFORMAL_MEMORY);
    if (held == CONFORMAL_MEMORY) {
        const size_t oldest = place_of(sorted, held--, *slot);
        memmove(sorted + oldest, sorted + oldest + 1, (held - oldest) * sizeof *sorted);
    }
    const size_t place = place_of(sorted, held, score);
    memmove(sorted + place + 1, sorted + place, (held - place) * sizeof *sorted);
    sorted[place] = *slot = score;
    conformal->count++;
}

double conformal_quantile(const Conformal *conformal) {
    const size_t held = MIN(conformal->count, CONFORMAL_MEMORY);
    if (held < CONFORMAL_FEWEST)
        return NAN;
    /* A new score falls under the k-th of n with the chance k / (n + 1). */
    const double rank = ceil((COVERAGE + conformal->correction) * (double)(held + 1) - 1e-9);
    return conformal->sorted[MIN((size_t)rank, held) - 1];
}
