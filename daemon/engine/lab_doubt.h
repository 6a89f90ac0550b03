/* Tells a slip of the decimal point from a result that is merely bad news. */
#pragma once

#include "config/config.h"

/* Why a result should be held for review, as a text to free, or NULL. `earlier` are accepted values, and `interval` is
 * what the monitor expects, or NaN. */
char *lab_slip_doubt(const MonitorConfig *config, double value, const double *earlier, size_t count, Range interval);
