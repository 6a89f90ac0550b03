/* Cross-validation on consecutive blocks of a period, for members that do not observe, and what is calibrated by it. */
#pragma once

#include "models/ensemble/train_fixed.h"

/* Sets the members' weights, and returns for each row of `period` the blend's prediction from a fit without its block.
 * That is NaN in conditions that only its block has. `data` is what the members were fitted to, a sample of the period.
 * Free the result. */
double *cross_validate_blend(Ensemble *ensemble, const MemberData *data, const TrainingRows *period);

/* Sets the scatter and the interval from those predictions. Returns their RMSE. */
double calibrate_interval(Ensemble *ensemble, const TrainingRows *period, const double *held_out);

/* Then fits a correction to them. The noise is what a correction leaves in each block when fitted to the others. */
Calibration *calibrate_period(const Ensemble *ensemble, const TrainingRows *period, const double *held_out,
                              Duration step);

/* Of the numbers that are not NaN. */
double root_mean_square(const double *values, size_t count);
