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

/* Each residual as it would be with the median deviation. One whose deviation is unknown stays as it is. */
static double *evened(const double *residuals, const double *deviations, size_t count) {
    const double usual = median_of(deviations, count);
    double *even = COPY(residuals, count);
    for (size_t i = 0; i < count; i++)
        even[i] *= deviations[i] > 0 ? usual / deviations[i] : 1;
    return even;
}

/* Siegmund's run length, solved for the threshold. */
static double threshold_for(double chance) {
    const double run_length = 2 / fmax(chance, 1e-9);
    return fmax(log1p(2 * ALLOWANCE * ALLOWANCE * run_length) / (2 * ALLOWANCE) - 1.166, LEAST_THRESHOLD);
}

Disagreement disagreement_of(const double *residuals, const double *deviations, size_t count, double chance,
                             double least_scatter) {
    Disagreement found = {0};
    if (count < FEWEST_RESIDUALS)
        return found;
    AUTO_FREE double *even = evened(residuals, deviations, count);
    const double scatter = fmax(scatter_of(even, count), least_scatter), threshold = threshold_for(chance);
    for (int sign = -1; sign <= 1; sign += 2) {
        double sum = 0;
        size_t run = 0;
        for (size_t i = 0; i < count; i++) {
            sum += CLAMP(sign * even[i] / scatter, -CLIP, CLIP) - ALLOWANCE;
            sum = CLAMP(sum, 0, CEILING * threshold);
            run = sum > 0 ? run + 1 : 0;
        }
        if (sum / threshold > found.evidence)
            found = (Disagreement){sum / threshold, run, mean_of(residuals + count - run, run)};
    }
    return found;
}
