#include "daemon/store/migrate_clock.h"

#include "base/wall_clock.h"
#include "daemon/store/notes.h"
#include "daemon/store/retime.h"
#include "daemon/store/sql.h"

/* Offsets this close are one clock, before and after an error. */
#define SAME_CLOCK (5 * MINUTE)

/* A clock that ends up further back than this was dead, not corrected. */
#define LONGEST_CORRECTION (7 * DAY)

/* A stop of the service. Where the clock was set forward meanwhile, format 1 has no step, only a longer stop. */
typedef struct {
    Time from, to;
} Stop;

typedef struct {
    TimeShifts steps; /* as recorded */
    ARRAY(Stop) stops;
    TimeShifts shifts; /* as true */
    Time last;
    char *doubt;
} Timeline;

static void timeline_free(Timeline *line) {
    free(line->steps.items);
    free(line->stops.items);
    free(line->shifts.items);
    free(line->doubt);
}

static Status load(Store *store, Timeline *line, Error *error) {
    AUTO(Query) steps = QUERY(store, "SELECT since, wall_offset FROM clock_steps ORDER BY since");
    while (query_next(steps))
        PUSH(line->steps, (TimeShift){.from = query_integer(steps, 0), .by = query_integer(steps, 1)});
    TRY(query_status(steps, error));
    AUTO(Query)
    stops = QUERY(store,
                  "SELECT max(ifnull((SELECT max(id) FROM raw WHERE id < start.time), ?1),"
                  " ifnull((SELECT max(id) FROM means WHERE id < start.time), ?1),"
                  " ifnull((SELECT time FROM starts WHERE rowid < start.rowid ORDER BY rowid DESC), ?1)), time"
                  " FROM starts AS start ORDER BY rowid",
                  INTEGER(NO_TIME));
    while (query_next(stops))
        if (query_integer(stops, 0) != NO_TIME)
            PUSH(line->stops, (Stop){query_integer(stops, 0), query_integer(stops, 1)});
    TRY(query_status(stops, error));
    TRY(store_last_time(store, &line->last, error));
    if (line->steps.count)
        PUSH(line->stops, (Stop){line->last, wall_clock_now() - line->steps.items[line->steps.count - 1].by});
    return OK;
}

/* The later step that took back the error which step `i` brought in, or NONE. */
static size_t correction_of(const TimeShifts *steps, size_t i, Duration before) {
    const Duration own = steps->items[i].by;
    for (size_t later = i + 1; later < steps->count && llabs(own - before) > SAME_CLOCK; later++) {
        const Duration next = steps->items[later].by;
        if (next >= before - SAME_CLOCK && (own < before || next < own - SAME_CLOCK))
            return later;
    }
    return NONE;
}

static bool is_at_a_start(const Timeline *line, Time time) {
    for (size_t i = 0; i < line->stops.count; i++)
        if (llabs(line->stops.items[i].to - time) < MINUTE && line->stops.items[i].to >= time)
            return true;
    return false;
}

/* The nearest stop on one side of a step back that is long enough to hold the opposite change of the clock. One that
 * is much longer counts only within a day, and only if `any_length`. */
static const Stop *stop_that_holds(const Timeline *line, Time step, Duration size, bool after, bool any_length) {
    for (size_t k = 0; k < line->stops.count; k++) {
        const Stop *stop = &line->stops.items[after ? k : line->stops.count - 1 - k];
        const Duration distance = after ? stop->from - step : step - stop->to, spare = stop->to - stop->from - size;
        if (distance < -SECOND || spare < 0)
            continue;
        const bool fits = spare <= CLOCK_REBOOT ? distance <= LONGEST_CORRECTION : any_length && distance <= DAY;
        return fits || size > LONGEST_CORRECTION ? stop : NULL;
    }
    return NULL;
}

static Duration shift_at(const Timeline *line, Time time) {
    for (size_t i = line->shifts.count; i-- > 0;)
        if (line->shifts.items[i].from <= time)
            return line->shifts.items[i].by;
    return 0;
}

static Duration last_shift(const Timeline *line) {
    return shift_at(line, NEVER);
}

static void shift_from(Timeline *line, TimeShift shift) {
    while (line->shifts.count && line->shifts.items[line->shifts.count - 1].from >= shift.from)
        line->shifts.count--;
    PUSH(line->shifts, shift);
}

/* The clock was slow from step `i` until the stop. Returns the last step of that time. */
static size_t pass_slow_clock(Timeline *line, size_t i, const Stop *stop) {
    while (i + 1 < line->steps.count && line->steps.items[i + 1].from <= stop->from)
        i++;
    /* Times that were typed or imported later on, for the days before the correction, lie within the stop. */
    shift_from(line, (TimeShift){stop->from + SECOND, line->steps.items[i].by, true});
    if (stop->from < line->last)
        shift_from(line, (TimeShift){.from = stop->to, .by = line->steps.items[i].by});
    return i;
}

static Status note(Store *store, NoteKind kind, Time time, const char *text, Error *error) {
    return store_note_add(store, &(Note){.time = time, .entered = wall_clock_now(), .kind = kind, .text = text}, NULL,
                          error);
}

/* Takes up a large step back, and says what it makes of it. */
static const char *judge_step_back(Timeline *line, size_t *i, size_t correction) {
    const TimeShift step = line->steps.items[*i];
    const Duration size = last_shift(line) - step.by;
    const bool at_start = is_at_a_start(line, step.from); /* a step while running is someone's doing; a boot is not */
    const Stop *fast_since = stop_that_holds(line, step.from, size, false, !at_start);
    const Stop *slow_until = stop_that_holds(line, step.from, size, true, at_start || size > DAY);
    const char *slow = "the clock was slow, and what it recorded follows on from the record before it";
    if (slow_until &&
        (correction == NONE ? at_start || !fast_since : slow_until->to <= line->steps.items[correction].from)) {
        *i = pass_slow_clock(line, *i, slow_until);
        return slow;
    }
    if (correction != NONE) {
        shift_from(line, (TimeShift){.from = step.from, .by = line->steps.items[correction].by});
        return slow;
    }
    if (fast_since) {
        shift_from(line, (TimeShift){.from = fast_since->to, .by = step.by});
        return "the clock had been fast since a start of the service, and what it recorded moved with it";
    }
    /* The service then finds the clock behind the record, and asks. */
    if (size > LONGEST_CORRECTION || line->last - step.from < size)
        return "the record does not follow it";
    shift_from(line, step);
    free(line->doubt);
    line->doubt = text_format("under version 0.1 the clock was set back by %s, to %s, and the record does not show "
                              "why. All times are as 0.1 showed them, but the samples and estimates that it had twice "
                              "are set aside: `millwatch export samples --set-aside` has them",
                              duration_text(size).text, time_local(step.from + step.by).text);
    return "the clock is taken to have been right from then on";
}

static Status find_true_shifts(Store *store, Timeline *line, Error *error) {
    Duration unfollowed = 0; /* of the steps so far */
    for (size_t i = 0; i < line->steps.count; i++) {
        const TimeShift step = line->steps.items[i];
        const Duration before = last_shift(line), size = before - step.by;
        const size_t correction = correction_of(&line->steps, i, before);
        if (size <= SAME_CLOCK) {
            shift_from(line,
                       (TimeShift){.from = step.from, .by = line->steps.items[correction == NONE ? i : correction].by});
            continue;
        }
        if (llabs(size - unfollowed) <= SAME_CLOCK)
            continue;
        AUTO_FREE char *text = text_format("under version 0.1 the clock went back by %s: %s", duration_text(size).text,
                                           judge_step_back(line, &i, correction));
        unfollowed = last_shift(line) - line->steps.items[i].by;
        TRY(note(store, NOTE_CLOCK, time_floor(step.from + shift_at(line, step.from), SECOND), text, error));
    }
    return OK;
}

/* A typed time is in whole seconds, and true as it was shown, unless the clock lent it a wrong date. */
static const char keep_typed_times[] =
    "UPDATE lab SET sampled = time, reported = max(reported, time) FROM shown"
    " WHERE shown.id = lab.id AND time % 1000000 = 0 AND abs(time - sampled) BETWEEN 1 AND 43200000000;"
    "DROP TABLE shown";

Status migrate_clock_steps(Store *store, Error *error) {
    __attribute__((cleanup(timeline_free))) Timeline line = {0};
    TRY(load(store, &line, error));
    TRY(sql_script(store,
                   "CREATE TABLE shown AS SELECT id, sampled + ifnull((SELECT wall_offset FROM clock_steps"
                   " WHERE since <= sampled ORDER BY since DESC), 0) AS time FROM lab; DROP TABLE clock_steps",
                   error));
    TRY(find_true_shifts(store, &line, error));
    bool set_aside = false;
    if (line.shifts.count)
        TRY(store_retime(store, &line.shifts, RETIME_ALL, &set_aside, error));
    TRY(sql_script(store, keep_typed_times, error));
    TRY(EXECUTE(store, error, "UPDATE notes SET entered = ?", INTEGER(wall_clock_now())));
    const Time now = wall_clock_now();
    if (set_aside && !line.doubt)
        return note(store, NOTE_CLOCK, now,
                    "what version 0.1 had twice, after a step of the clock, is set aside: "
                    "`millwatch export samples --set-aside` has it",
                    error);
    return set_aside ? note(store, NOTE_DOUBT, now, line.doubt, error) : OK;
}
