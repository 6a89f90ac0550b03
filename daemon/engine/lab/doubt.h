/* Tells a slip in typing from a result that is merely bad news. */
#pragma once

#include "config/config.h"
#include "drivers/lab_result.h"

/* Why a result should be held, for its mean or for one specimen, as a text to free, or NULL. `earlier` are accepted
 * values, and `interval` is what the monitor expects, or NaN. */
char *lab_result_doubt(const MonitorConfig *config, const LabResult *result, const double *earlier, size_t count,
                       Range interval);
