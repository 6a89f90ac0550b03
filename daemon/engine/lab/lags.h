/* How a lab monitor chooses its lags. */
#pragma once

#include "daemon/engine/lags.h"

/* The longest of the monitor's period, the history's spacing and a sixteenth of the gap between results. Either of the
 * last two may be 0 for unknown. */
Duration lab_step(const MonitorConfig *config, Duration spacing, Duration gap);

/* Whether the step is so far from the wanted one that rebuilding the rows is worth it. */
bool lab_step_is_off(Duration step, Duration wanted);

Lags lab_lags(const MonitorConfig *config, Duration step);
