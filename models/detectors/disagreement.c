#include "models/detectors/disagreement.h"

#include <math.h>

#include "base/memory.h"
#include "models/statistics.h"

enum { FEWEST_RESIDUALS = 5, RECENT = 10 };

/* In units of the scatter. */
static const double ALLOWANCE = 1, CLIP = 3, LEAST_THRESHOLD = 2.5, CEILING = 1.5;

/* Differences between neighbours show the scatter even across a shift. With enough residuals, the spread of the older
 * ones adds the slow part of the noise. */
static double scatter_of(const double *residuals, size_t count) {
    AUTO_FREE double *steps = NEW(double, count);
    for (size_t i = 1; i < count; i++)
        steps[i - 1] = fabs(residuals[i] - residuals[i - 1]);
    const double quick = 1.4826 * M_SQRT1_2 * median_of(steps, count - 1);
    const double whole = count >= 3 * RECENT ? robust_deviation_of(residuals, count - RECENT) : 0;
    return fmax(quick, whole) * (1 + 4 / (double)count);
}

/* Sums of residuals that follow each other vary by this factor more than sums of independent ones. */
static double persistence_of(const double *residuals, size_t count, double scatter) {
    const double most_correlation = 0.4;
    double products = 0, squares = 0, before = 0;
    for (size_t i = 0; count >= 3 * RECENT && i < count - RECENT; i++) {
        const double clipped = CLAMP(residuals[i] / scatter, -CLIP, CLIP);
        products += clipped * before;
        squares += clipped * clipped;
        before = clipped;
    }
    const double correlation = products > 0 ? fmin(products / squares, most_correlation) : 0;
    return (1 + correlation) / (1 - correlation);
}

/* Siegmund's run length, solved for the threshold. */
static double threshold_for(double chance) {
    const double run_length = 2 / fmax(chance, 1e-9);
    return fmax(log1p(2 * ALLOWANCE * ALLOWANCE * run_length) / (2 * ALLOWANCE) - 1.166, LEAST_THRESHOLD);
}

Disagreement disagreement_of(const double *residuals, size_t count, double chance, double least_scatter) {
    Disagreement found = {0};
    if (count < FEWEST_RESIDUALS)
        return found;
    const double scatter = fmax(scatter_of(residuals, count), least_scatter);
    const double threshold = threshold_for(chance) * sqrt(persistence_of(residuals, count, scatter));
    for (int sign = -1; sign <= 1; sign += 2) {
        double sum = 0;
        size_t run = 0;
        for (size_t i = 0; i < count; i++) {
            sum += CLAMP(sign * residuals[i] / scatter, -CLIP, CLIP) - ALLOWANCE;
            sum = CLAMP(sum, 0, CEILING * threshold);
            run = sum > 0 ? run + 1 : 0;
        }
        if (sum / threshold > found.evidence)
            found = (Disagreement){sum / threshold, run, mean_of(residuals + count - run, run)};
    }
    return found;
}
