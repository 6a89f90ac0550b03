/* The `unguarded` alert: the line runs, and this monitor would not notice a fault. */
#pragma once

#include "daemon/engine/monitor.h"

typedef struct {
    Alert *alert;
    Duration blind; /* running time without an estimate that no other alert explains */
    bool replayed;
} CoverageWatch;

CoverageWatch coverage_watch_start(const Monitor *monitor, bool replayed);
void coverage_watch_tick(CoverageWatch *watch, const Monitor *monitor, const Estimate *estimate);
