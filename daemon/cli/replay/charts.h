/* One monitor's part of `replay --report`. */
#pragma once

#include "daemon/cli/replay/score.h"
#include "daemon/cli/report.h"

void chart_monitor(Report *report, const Outcome *outcome, size_t index, const ScoredResults *verified);
