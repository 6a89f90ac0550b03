#include "models/detectors/calibration.h"

#include <math.h>

static const Duration BLOCK = 30 * MINUTE;

/* Of running. The interval follows the season; the limits need many windows of days. */
static const Duration HISTOGRAM_MEMORY = 30 * DAY;
static const Duration NOISE_MEMORY = 365 * DAY;

enum { FEWEST_FOR_A_QUANTILE = 20 };

Calibration *calibration_create(Correction *correction) {
    const Calibration calibration = {.correction = correction, .jumps = jump_model_create(correction)};
    return COPY(&calibration, 1);
}

Calibration *calibration_copy(const Calibration *calibration) {
    if (!calibration)
        return NULL;
    Calibration *copy = COPY(calibration, 1);
    copy->correction = correction_copy(calibration->correction);
    copy->jumps = jump_model_copy(calibration->jumps);
    return copy;
}

void calibration_destroy(Calibration *calibration) {
    if (!calibration)
        return;
    free(calibration->correction);
    free(calibration->jumps);
    free(calibration);
}

size_t samples_in_a_block(Duration step) {
    return (size_t)CLAMP(BLOCK / step, 1, MOST_BLOCK_SAMPLES);
}

/* Bins are even in asinh(2 * residual), so they are fine near zero. */
static double bin_width(void) {
    return 2 * asinh(2 * LARGEST_RESIDUAL) / RESIDUAL_BINS;
}

void calibration_add_residuals(Calibration *calibration, const double *residuals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double residual = CLAMP(residuals[i], -LARGEST_RESIDUAL, LARGEST_RESIDUAL);
        const double place = asinh(2 * residual) / bin_width() + RESIDUAL_BINS / 2.0;
        calibration->histogram[(size_t)CLAMP(place, 0, RESIDUAL_BINS - 1)]++;
        slow_noise_add(&calibration->noise, residual);
    }
}

void calibration_learn(Calibration *calibration, const Block *block, const JumpWatch *watch, const double *residuals,
                       size_t count) {
    const double fading = exp(-(double)block->length / (double)NOISE_MEMORY);
    const double histogram_fading = exp(-(double)block->length / (double)HISTOGRAM_MEMORY);
    for (size_t i = 0; i < RESIDUAL_BINS; i++)
        calibration->histogram[i] *= histogram_fading;
    slow_noise_fade(&calibration->noise, fading);
    calibration_add_residuals(calibration, residuals, count);
    correction_add(calibration->correction, block->mean_case, block->length, false);
    jump_model_learn(calibration->jumps, watch, fading);
}

void calibration_solve(Calibration *calibration) {
    correction_solve(calibration->correction);
    jump_model_solve(calibration->jumps);
}

double calibration_quantile(const Calibration *calibration, double fraction) {
    double left = 0;
    for (size_t i = 0; i < RESIDUAL_BINS; i++)
        left += calibration->histogram[i];
    if (left < FEWEST_FOR_A_QUANTILE)
        return NAN;
    left *= fraction;
    size_t bin = 0;
    for (; bin + 1 < RESIDUAL_BINS && calibration->histogram[bin] < left; bin++)
        left -= calibration->histogram[bin];
    return sinh(((double)bin + left / calibration->histogram[bin] - RESIDUAL_BINS / 2.0) * bin_width()) / 2;
}

json_t *calibration_to_json(const Calibration *calibration) {
    return json_pack("{so so so so}", "correction", correction_to_json(calibration->correction), "jumps",
                     jump_model_to_json(calibration->jumps), "noise", slow_noise_to_json(&calibration->noise),
                     "histogram", json_from_numbers(calibration->histogram, RESIDUAL_BINS));
}

Calibration *calibration_from_json(const json_t *json) {
    Correction *correction = correction_from_json(json_object_get(json, "correction"));
    if (!correction)
        return NULL;
    const Calibration read = {correction, jump_model_from_json(json_object_get(json, "jumps"), correction),
                              .noise = slow_noise_from_json(json_object_get(json, "noise"))};
    AUTO(Calibration) calibration = COPY(&read, 1);
    return json_to_numbers(json_object_get(json, "histogram"), calibration->histogram, RESIDUAL_BINS)
               ? TAKE(calibration)
               : NULL;
}
