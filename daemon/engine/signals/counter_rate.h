/* How fast a counter rises, across its wraps, its resets and its wrong readings. */
#pragma once

#include "config/config.h"
#include "daemon/engine/signals/trace.h"

/* Zeroed, it has seen nothing. Free `rise.points.items`. */
typedef struct {
    Trace rise; /* per second, between readings */
    Time time;
    double count;
    double fastest;
    double doubted; /* the latest rise that was too sudden to believe; 0 after a fall */
    bool fallen;    /* it has not yet regained `fell_from` */
    double fell_from;
    double jumped_to;        /* the latest count that came by no rise that was believed */
    Time jumped_at;          /* or 0 */
    Time rose_at;            /* the latest rise that was believed, or 0 */
    bool resets_as_it_stops; /* it has stood after a jump out of full running, and then counted on from there */
    bool started;
} CounterRate;

/* Takes a good reading, which is current until `expires`. Returns the rate, or NaN while it is not known. */
double counter_rate_update(CounterRate *rate, const RateConfig *config, Time time, double count, Time expires);
