#include "daemon/service/clock.h"

#include <inttypes.h>
#include <systemd/sd-id128.h>

#include "base/wall_clock.h"

/* Both clocks are slewed alike, so any difference is a step. The smallest are left until they add up. */
#define SMALLEST_ERROR (100 * MILLISECOND)
#define SMALLEST_STEP (5 * SECOND)

/* Time never goes back, so it makes up for a small error by running slow, by one part in this many. */
enum { SLEW = 100 };

/* A clock drifts by no more than this between two settings, and people set it no closer. */
#define DRIFT (5 * MINUTE)

/* A clock that came up wrong is usually set within the first, and one that was set wrong within the second. */
#define SOON_AFTER_START DAY
#define SOON_AFTER_STEP (7 * DAY)

static ShortText boot_id(void) {
    sd_id128_t id;
    ShortText text = {""};
    if (sd_id128_get_boot(&id) >= 0)
        snprintf(text.text, sizeof text.text, "%016" PRIx64, id.qwords[0] ^ id.qwords[1]);
    return text;
}

LiveClock live_clock_start(Time last_stored, const ClockMemory *memory) {
    const bool resumes =
        memory->guessed_from != NO_TIME && *memory->boot.text && text_equal(memory->boot.text, boot_id().text);
    const Time boot = boot_clock_now(), wall = wall_clock_now();
    const Time start = MAX(resumes ? boot + memory->offset : wall, last_stored + 1);
    return (LiveClock){.offset = start - boot,
                       .link_offset = start - boot,
                       .last = start - 1,
                       .guessed_from = resumes        ? memory->guessed_from
                                       : start > wall ? start
                                                      : NO_TIME,
                       .undone = memory->undone};
}

ClockMemory live_clock_memory(const LiveClock *clock) {
    return (ClockMemory){clock->guessed_from, boot_id(), clock->offset, clock->undone};
}

Time live_clock_now(const LiveClock *clock) {
    return boot_clock_now() + clock->offset;
}

Time live_clock_stamp(LiveClock *clock, Time wanted) {
    clock->last = MAX(wanted, clock->last + 1);
    return clock->last;
}

Time live_clock_stamp_poll(LiveClock *clock, Time polled) {
    return live_clock_stamp(clock, polled - clock->link_offset + clock->offset);
}

Duration live_clock_error(const LiveClock *clock) {
    Time before, wall;
    /* Being preempted between the two readings would look like a step. */
    do {
        before = live_clock_now(clock);
        wall = wall_clock_now();
    } while (live_clock_now(clock) - before > MILLISECOND);
    return llabs(wall - before) < SMALLEST_ERROR ? 0 : wall - before;
}

bool live_clock_slew(LiveClock *clock, Duration error) {
    if (llabs(error) >= SMALLEST_STEP)
        return false;
    const Time boot = boot_clock_now();
    clock->offset += MAX(error, -MIN(boot - clock->slewed, SECOND) / SLEW);
    clock->slewed = boot;
    clock->guessed_from = NO_TIME;
    return true;
}

Duration clock_step_gap(Duration error) {
    return -error - MIN(DRIFT, -error / 10);
}

/* A step forward moves only what is known to be early: a guess, or what a step back that is now undone has moved. */
static ClockStep judge_forward(const LiveClock *clock, Duration error) {
    const bool undoes = clock->undone.by && clock->last - clock->undone.from <= SOON_AFTER_STEP &&
                        llabs(error + clock->undone.by) <= MIN(DRIFT, error / 10);
    const Time from = clock->guessed_from != NO_TIME ? clock->guessed_from : undoes ? clock->undone.from : NEVER;
    return (ClockStep){{.from = from, .by = error}, true};
}

ClockStep clock_step_judge(const LiveClock *clock, Time now, Duration error, RecordGap gap) {
    if (error > 0)
        return judge_forward(clock, error);
    const bool seen = clock->guessed_from == NO_TIME; /* a step while running is someone's doing; a boot is not */
    const Duration ahead = -error, age = now - gap.start;
    const bool has_gap = gap.start != NO_TIME, recent = has_gap && age <= SOON_AFTER_START;
    if (ahead <= DRIFT)
        return (ClockStep){{.from = recent ? gap.start : now, .by = error},
                           seen || (recent && gap.length <= ahead + CLOCK_REBOOT)};
    if (!has_gap || (age > SOON_AFTER_STEP && ahead <= SOON_AFTER_STEP))
        return (ClockStep){{.from = now, .by = error}, false};
    return (ClockStep){{.from = gap.start, .by = error}, gap.length <= ahead + CLOCK_REBOOT};
}

void live_clock_step(LiveClock *clock, TimeShift shift) {
    const bool moved_back = shift.by < 0 && shift.from < clock->last;
    clock->undone = moved_back ? (TimeShift){.from = shift.from + shift.by, .by = shift.by} : (TimeShift){0};
    clock->offset += shift.by;
    clock->last += shift.by;
    clock->guessed_from = NO_TIME;
}
