#include "daemon/service/clock.h"

#include "base/memory.h"
#include "base/wall_clock.h"

/* Both clocks are slewed alike, so any difference is a step. Smaller ones are left until they add up. */
#define SMALLEST_STEP (100 * MILLISECOND)

LiveClock live_clock_start(Time last_stored) {
    const Time boot = boot_clock_now(), wall = wall_clock_now();
    /* Read through its earlier steps, the wall clock tells how long the service was really down. */
    const Time start = MAX(time_from_wall(wall), last_stored + 1);
    return (LiveClock){.offset = start - boot, .last = start - 1};
}

Time live_clock_now(const LiveClock *clock) {
    return boot_clock_now() + clock->offset;
}

Time live_clock_stamp(LiveClock *clock, Time wanted) {
    clock->last = MAX(wanted, clock->last + 1);
    return clock->last;
}

Duration live_clock_wall_step(const LiveClock *clock) {
    Time before, wall;
    /* Being preempted between the two readings would look like a step. */
    do {
        before = live_clock_now(clock);
        wall = wall_clock_now();
    } while (live_clock_now(clock) - before > MILLISECOND);
    const Duration step = wall - time_to_wall(MAX(before, clock->last));
    return llabs(step) < SMALLEST_STEP ? 0 : step;
}
