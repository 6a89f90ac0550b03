/* The lag windows of a lab monitor's features. */
#pragma once

#include "daemon/engine/frame.h"
#include "models/soft_sensor/evidence.h"

/* The longest of the monitor's period, the history's spacing and a sixteenth of the gap between results. Either of the
 * last two may be 0 for unknown. */
Duration lab_step(const MonitorConfig *config, Duration spacing, Duration gap);

/* Whether the step is so far from the wanted one that rebuilding the rows is worth it. */
bool lab_step_is_off(Duration step, Duration wanted);

Lags lab_lags(const MonitorConfig *config, Duration step);
bool lab_lags_equal(const Lags *a, const Lags *b);
Layout lab_layout(size_t inputs, const Lags *lags);

json_t *lab_lags_to_json(const Lags *lags);

/* None unless they are sound. */
Lags lab_lags_from_json(const json_t *json);

/* Empty evidence whose features have their names. */
Dataset *lab_rows_create(const MonitorConfig *config, const Lags *lags, size_t rows);
