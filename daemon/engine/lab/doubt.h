/* Tells a slip in typing from a result that is merely bad news. */
#pragma once

#include "config/config.h"
#include "drivers/lab_result.h"

/* A result is judged by at most this many others, and by no fewer than the second. */
enum { MOST_WITNESSES = 200, FEWEST_WITNESSES = 3 };

/* Why a result should be held, for its mean or for one specimen, as a text to free, or NULL. `others` are the means of
 * other results, of which a few may be slips themselves. */
char *lab_doubt(const MonitorConfig *config, const LabResult *result, const double *others, size_t count);
