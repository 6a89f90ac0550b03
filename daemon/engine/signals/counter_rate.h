/* How fast a counter rises, across its wraps and resets. */
#pragma once

#include "config/config.h"
#include "daemon/engine/signals/trace.h"

/* Zeroed, it has seen nothing. Free `rise.points.items`. */
typedef struct {
    Trace rise; /* per second, between readings */
    Time time;
    double count;
    double fastest;
    bool started;
} CounterRate;

/* Takes a good reading, which is current until `expires`. Returns the rate, or NaN while it is not known. */
double counter_rate_update(CounterRate *rate, const RateConfig *config, Time time, double count, Time expires);
