/* One monitor's part of `replay --report`. */
#pragma once

#include "daemon/cli/replay/score.h"
#include "daemon/cli/report.h"

/* `score` is from score_monitor(). */
void chart_monitor(Report *report, const Outcome *outcome, size_t index, const ScoredResults *verified,
                   const json_t *score);
