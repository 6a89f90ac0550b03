/* Files whose date does not change at 00:00, and what else makes a history's time step back. */
#pragma once

#include "drivers/table/time_order.h"

/* Finds whether 00:00 is the end of its date's day, from the order of the rows: of those that have the cell `tag` in
 * column `tag_column`, unless that is NONE. `times` is a reader that has read no row. Leaves the rows rewound. */
Status midnight_ends_day(TimeReader times, size_t tag_column, const char *tag, bool *ends, Error *error);

/* A lab sheet's rows may come in any order, so its night shifts show only as a pattern: under one date, the evening's
 * sample is followed by one that is earlier than the day's first. Empty when zeroed. */
typedef struct {
    Time date;
    Duration first, last;
    size_t nights, first_line;
} NightShifts;

/* After each row that `times` has read. */
void night_shifts_follow(NightShifts *shifts, const TimeReader *times, size_t line);
Status night_shifts_check(const NightShifts *shifts, const TimeReader *times, Error *error);

/* Refuses the step from `order`'s last time to `time`, with the cause that its size suggests. */
Status refuse_step(const TimeReader *times, const TimeOrder *order, Time time, size_t line, Error *error);
