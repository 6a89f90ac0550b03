/* What a lab monitor's models would say if they never learnt again: the yardstick for retraining. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/engine/model_set.h"

/* An estimate, or NaN, for each frame of a job that has the set's lags. `models` may be NULL. Free them. */
double *lab_frozen_estimates(const MonitorConfig *config, const ModelSet *models, const FrameJob *job);
