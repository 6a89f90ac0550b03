/* The holds that a replay would have made: those that stood when their board could ship. */
#pragma once

#include "daemon/cli/replay/outcome.h"
#include "daemon/cli/report.h"

/* {"count", "after_a_failed_test", "hours", "volume"}; the volume is null unless every hold has one. */
json_t *score_holds(const Outcome *outcome);

void report_holds(Report *report, const Outcome *outcome);
