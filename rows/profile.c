#include "rows/profile.h"

#include <math.h>

#include "base/json.h"
#include "rows/cell.h"
#include "rows/names.h"
#include "rows/time_pattern.h"

Looks looks_of(const char *text, const char *pattern, WrittenTime *time) {
    const Cell cell = cell_read(text);
    *time = (WrittenTime){0};
    /* A pattern such as %y%m%d would fit many a short number. */
    if (pattern && (cell.form == CELL_TEXT || strlen(text) >= 8) && time_pattern_read(pattern, text, time))
        return time->has_clock ? LOOKS_DATE_AND_CLOCK : LOOKS_DATE;
    if (cell.form != CELL_TEXT)
        return cell_is_number(cell) || cell.form == CELL_FLAG ? LOOKS_NUMBER : LOOKS_EMPTY;
    if (!strpbrk(text, "0123456789"))
        return LOOKS_TEXT;
    for (DateOrder order = DATES_DAY_FIRST; order <= DATES_YEAR_FIRST; order++) {
        const char *rest = date_read(text, order, true, &time->date);
        if (rest && clock_read_after_date(rest, time))
            return time->has_clock ? LOOKS_DATE_AND_CLOCK : LOOKS_DATE;
    }
    if (clock_read(text, time))
        return LOOKS_CLOCK;
    *time = (WrittenTime){0};
    return cell_is_number(cell_read_measure(text)) ? LOOKS_NUMBER : LOOKS_TEXT;
}

bool looks_like_value(const char *text) {
    WrittenTime time;
    return looks_of(text, NULL, &time) >= LOOKS_NUMBER;
}

/* How a column's times go on from row to row. */
typedef struct {
    WrittenTime last;
    Time last_date;
    size_t rises, falls;
    size_t sure_periods, doubts, ends_moved, ends_kept;
} Progression;

static void follow(Progression *progression, const WrittenTime *time, Looks looks) {
    if (looks != LOOKS_CLOCK) {
        progression->rises += progression->last_date && time->date > progression->last_date;
        progression->falls += time->date < progression->last_date;
        progression->last_date = time->date;
    }
    progression->sure_periods += time->period == PERIOD_YES;
    progression->doubts += time->period == PERIOD_MAYBE;
    const WrittenTime *last = &progression->last;
    if (time->period != PERIOD_NO && last->period != PERIOD_NO && time->clock != last->clock) {
        const bool as_long = time->clock + time->offset == last->clock + last->offset;
        progression->ends_kept += time->offset == last->offset;
        progression->ends_moved += time->offset != last->offset && (as_long || time->clock == -last->offset);
    }
    progression->last = *time;
}

/* The end of a period moves with its start, and an offset stays. */
static PeriodSign periods_of(const Progression *progression) {
    if (progression->sure_periods || progression->ends_moved > progression->ends_kept)
        return PERIOD_YES;
    return progression->doubts && progression->ends_kept == 0 ? PERIOD_MAYBE : PERIOD_NO;
}

static Looks commonest(const size_t seen[LOOKS_COUNT], size_t clocks) {
    const size_t dates = seen[LOOKS_DATE] + seen[LOOKS_DATE_AND_CLOCK];
    const size_t most = MAX(MAX(dates, clocks), seen[LOOKS_NUMBER]);
    if (most == 0 || most < seen[LOOKS_TEXT])
        return seen[LOOKS_TEXT] ? LOOKS_TEXT : LOOKS_EMPTY;
    if (most == dates)
        return seen[LOOKS_DATE_AND_CLOCK] ? LOOKS_DATE_AND_CLOCK : LOOKS_DATE;
    return most == clocks ? LOOKS_CLOCK : LOOKS_NUMBER;
}

static ColumnProfile profile_column(const Row *rows, size_t count, size_t column, const char *pattern) {
    ColumnProfile profile = {.low = INFINITY, .high = -INFINITY, .midnights = true};
    size_t seen[LOOKS_COUNT] = {0}, clocks = 0;
    AUTO(json_t) distinct = json_object();
    Progression progression = {0};
    const char *last = "";
    bool starts_with_date = false;
    for (const Row *row = rows; row < rows + count; row++) {
        const char *text = column < row->count ? row->cells[column] : "";
        if (!*text)
            continue;
        WrittenTime time, clock;
        const Looks looks = looks_of(text, pattern, &time);
        const bool is_clock = clock_read(text, &clock); /* 10.10.10 is both a date and a time of day */
        seen[looks]++;
        clocks += is_clock;
        starts_with_date |= profile.filled++ == 0 && looks > LOOKS_NUMBER && !is_clock;
        profile.hour_periods += hour_period_read(text) >= 0;
        profile.half_days += is_one_of(text, "am|pm");
        profile.zones += looks == LOOKS_TEXT && text[1] && offset_read(text, &clock);
        profile.repeats += text_equal(text, last);
        last = text;
        json_object_set_new_nocheck(distinct, text, json_null());
        profile.low = fmin(profile.low, cell_read(text).value);
        profile.high = fmax(profile.high, cell_read(text).value);
        profile.midnights &= looks != LOOKS_DATE_AND_CLOCK || time.clock == 0;
        if (looks > LOOKS_NUMBER)
            follow(&progression, &time, looks);
    }
    profile.looks = commonest(seen, clocks);
    profile.distinct = json_object_size(distinct);
    profile.periods = periods_of(&progression);
    profile.falling = progression.falls > progression.rises;
    profile.dates_once = count - profile.filled > profile.repeats;
    if (starts_with_date && seen[LOOKS_CLOCK] && profile.looks > LOOKS_NUMBER) {
        profile.looks = LOOKS_DATE_AND_CLOCK;
        profile.dates_once = true;
        profile.midnights = false;
    }
    return profile;
}

ColumnProfile *profile_columns(const Row *rows, size_t count, size_t width, const char *pattern) {
    ColumnProfile *profiles = NEW(ColumnProfile, width);
    for (size_t column = 0; column < width; column++)
        profiles[column] = profile_column(rows, count, column, pattern);
    return profiles;
}
