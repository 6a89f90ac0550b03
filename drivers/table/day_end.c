#include "drivers/table/day_end.h"

#include "base/wall_clock.h"

/* A day that was exported twice also steps back to its midnight, but goes on from there. */
enum { STEPS_TO_CONFIRM = 3 };

Status midnight_ends_day(TimeReader times, size_t tag_column, const char *tag, bool *ends, Error *error) {
    TimeReader readers[2] = {times, times};
    TimeOrder orders[2] = {{0}, {0}};
    readers[1].day_start = 1;
    rows_rewind(times.rows);
    for (size_t confirmed = 0; !orders[1].broken && confirmed < STEPS_TO_CONFIRM;) {
        const Row *row = NULL;
        TRY(rows_next(times.rows, &row, error));
        if (!row)
            break;
        const Time before = orders[0].last;
        for (size_t i = 0; i < 2; i++) {
            const Stamp stamp = time_reader_skim(&readers[i], row);
            if (stamp.count && (tag_column == NONE || text_equal(row->cells[tag_column], tag)))
                time_order_add(&orders[i], time_order_choose(&orders[i], &stamp, true));
        }
        confirmed += orders[0].broken && orders[0].last != before;
    }
    rows_rewind(times.rows);
    *ends = orders[0].broken && !orders[1].broken;
    return OK;
}

void night_shifts_follow(NightShifts *shifts, const TimeReader *times, size_t line) {
    if (times->date != shifts->date)
        shifts->first = times->clock;
    else if (times->clock < shifts->first && times->clock + DAY / 2 < shifts->last && shifts->nights++ == 0)
        shifts->first_line = line;
    shifts->date = times->date;
    shifts->last = times->clock;
}

Status night_shifts_check(const NightShifts *shifts, const TimeReader *times, Error *error) {
    if (shifts->nights < 2 || times->profile->falling || rows_options(times->rows)->has_day_start)
        return OK;
    return refuse(
        error,
        "%s:%zu: here and on other days, an early sample follows the evening's under the same date. If it was "
        "cut after midnight, say when the date changes, as in --day-starts 06:00; if the dates are right, "
        "give --day-starts 00:00",
        rows_path(times->rows), shifts->first_line);
}

/* Whether adding `period` to one side would make the step an ordinary one. */
static bool is_off_by(Duration period, Duration back, Duration usual) {
    return back < period && period - back <= CLAMP(2 * usual, period / 12, period / 3);
}

Status refuse_step(const TimeReader *times, const TimeOrder *order, Time time, size_t line, Error *error) {
    const Duration back = llabs(time - order->last), usual = llabs(order->step);
    const Duration clock = (order->last + zone_offset(order->last)) % DAY;
    const char *advice = "If the rows are only out of order, and each has its right time, give --sort";
    if (is_off_by(DAY, back, usual) || (back > DAY / 2 && back < DAY && clock >= 18 * HOUR))
        advice = "If the hours after midnight keep the date of the day before, say when the date changes, as in "
                 "--day-starts 06:00. If a day is in the file twice, take one out";
    else if (is_off_by(DAY / 2, back, usual) && clock / HOUR % 12 == 0)
        advice = "This looks like a 12-hour clock with no AM and PM: export the times in full";
    else if (back <= HOUR && (clock < 4 * HOUR || clock >= 23 * HOUR))
        advice = "If the clocks changed then, name the file's zone with --timezone. Only if they did not, and the rows "
                 "are out of order, give --sort";
    return refuse(error, "%s:%zu: the time steps %s, from %s to %s. %s", rows_path(times->rows), line,
                  time < order->last ? "back" : "forward after running back", time_local(order->last).text,
                  time_local(time).text, advice);
}
