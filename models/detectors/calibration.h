/* What healthy running shows of a fixed model: its correction, and the noise that is left. */
#pragma once

#include "models/detectors/jumps.h"
#include "models/detectors/slow_noise.h"

/* A residual, in units of the scatter, counts for no more than this, in calibration and in use. */
#define LARGEST_RESIDUAL 25.0

enum { RESIDUAL_BINS = 64, MOST_BLOCK_SAMPLES = 32 };

typedef struct {
    Correction *correction;
    JumpModel *jumps;
    SlowNoise noise;                 /* of the residuals, in units of the scatter */
    double histogram[RESIDUAL_BINS]; /* of the same */
} Calibration;

/* Takes the correction. */
Calibration *calibration_create(Correction *correction);
Calibration *calibration_copy(const Calibration *calibration); /* NULL for NULL */
void calibration_destroy(Calibration *calibration);
DEFINE_AUTO(Calibration, calibration_destroy)

/* The correction is fitted to means of this many samples: half an hour's, or fewer. */
size_t samples_in_a_block(Duration step);

void calibration_add_residuals(Calibration *calibration, const double *residuals, size_t count);

/* A block of healthy running after the period, which `watch` was last given, and its samples' residuals. The slopes
 * stay until calibration_solve(). */
void calibration_learn(Calibration *calibration, const Block *block, const JumpWatch *watch, const double *residuals,
                       size_t count);
void calibration_solve(Calibration *calibration);

/* Of the residuals; NaN while they are too few. */
double calibration_quantile(const Calibration *calibration, double fraction);

json_t *calibration_to_json(const Calibration *calibration);
Calibration *calibration_from_json(const json_t *json); /* NULL if it is unsound */
