/* The live Time: it advances by CLOCK_BOOTTIME and never goes back, whatever the wall clock does. */
#pragma once

#include "base/timestamp.h"

typedef struct {
    Duration offset; /* Time minus boot_clock_now() */
    Time last;       /* the latest that the engine was given */
} LiveClock;

/* The stored steps of the wall clock must be installed. `last_stored` may be NO_TIME. */
LiveClock live_clock_start(Time last_stored);

Time live_clock_now(const LiveClock *clock);

/* The time for an event: `wanted`, or just after the last one given out. */
Time live_clock_stamp(LiveClock *clock, Time wanted);

/* By how much the wall clock has stepped since its last known step, or 0. */
Duration live_clock_wall_step(const LiveClock *clock);
