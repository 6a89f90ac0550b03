/* The live Time. It is the wall clock's, and advances by CLOCK_BOOTTIME, so a step of the wall clock takes effect only
 * once the service has decided what it means. */
#pragma once

#include "daemon/store/clock_memory.h"

typedef struct {
    Duration offset;      /* Time minus boot_clock_now() */
    Duration link_offset; /* the same for the links' threads, which never step */
    Time last;            /* the latest that the engine was given */
    Time slewed;          /* when it was last held back, on the boot clock */
    Time guessed_from;    /* the service started behind its record, and has counted on from its end; or NO_TIME */
    TimeShift undone;     /* the last move back, from where it landed; its `by` is 0 if there is none */
} LiveClock;

/* `last_stored` may be NO_TIME. A guess that began in this boot goes on. */
LiveClock live_clock_start(Time last_stored, const ClockMemory *memory);

ClockMemory live_clock_memory(const LiveClock *clock);

Time live_clock_now(const LiveClock *clock);

/* The time for an event: `wanted`, or just after the last one given out. */
Time live_clock_stamp(LiveClock *clock, Time wanted);

/* The same for a time from a link's thread. */
Time live_clock_stamp_poll(LiveClock *clock, Time polled);

/* The wall clock less the live Time. */
Duration live_clock_error(const LiveClock *clock);

/* Takes up an error that is too small to call a step, and returns whether it is. */
bool live_clock_slew(LiveClock *clock, Duration error);

typedef struct {
    TimeShift shift; /* what was recorded from `from` on moves with the clock; NEVER for nothing */
    bool certain;    /* otherwise only a person can say that the wall clock is right */
} ClockStep;

/* For an error back in time, the shortest gap in the record that the error could have come in by. */
Duration clock_step_gap(Duration error);

/* What following the wall clock would mean. `gap` is the latest that is so long; only a step back needs it. */
ClockStep clock_step_judge(const LiveClock *clock, Time now, Duration error, RecordGap gap);

void live_clock_step(LiveClock *clock, TimeShift shift);
