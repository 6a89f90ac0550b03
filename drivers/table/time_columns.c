#include "drivers/table/time_columns.h"

#include <math.h>

#include "rows/dates.h"
#include "rows/names.h"

static const struct {
    const char *names;
    double low, high;
} part_kinds[PART_OFFSET + 1] = {
    {"year|#yy|yr|yyyy|yy|jahr|rok|año|année|年", 0, 2199},
    {"month|mon|mo|mm|monat|miesiąc|mes|mois|月", 1, 12},
    {"day|dy|dd|dayofmonth|tag|dzień|día|dia|jour|日", 1, 31},
    {"hour|hours|hr|hh|hourofday|hourending|stunde|godzina|hora|heure|时", 0, 24},
    {"minute|minutes|mm|min|mi|mn|minuta|minuto|分", 0, 59},
    {"second|seconds|sec|ss|sekunde|sekunda|segundo|seconde|秒", 0, 60},
    {"millisecond|milliseconds|millitm|msec", 0, 999},
    {"time|zeit|uhrzeit|czas|hora|heure", 0, 1},
    {"utcoffset(minutes)|utcoffset(min)|utcoffsetminutes", -720, 840},
};

static const char *name_of(const Rows *rows, size_t column) {
    return rows_header(rows)->cells[column];
}

static bool holds_numeric_times(const Rows *rows, size_t column) {
    const ColumnProfile *profile = rows_profile(rows, column);
    WrittenTime time;
    return profile->looks == LOOKS_NUMBER &&
           (is_time_name(name_of(rows, column)) ||
            (column && !*name_of(rows, column) && profile->distinct == profile->filled)) &&
           numeric_time_read(number_text(profile->low).text, &time) &&
           numeric_time_read(number_text(profile->high).text, &time);
}

bool is_time_column(const Rows *rows, size_t column) {
    return rows_profile(rows, column)->looks > LOOKS_NUMBER || holds_numeric_times(rows, column);
}

TimeColumns time_columns_of(const Rows *rows, size_t first, size_t second) {
    const bool swapped = second != NONE && rows_profile(rows, first)->looks == LOOKS_CLOCK;
    TimeColumns columns = {.date = swapped ? second : first, .clock = swapped ? first : second};
    for (size_t i = 0; i < PART_COUNT; i++)
        columns.parts[i] = NONE;
    return columns;
}

bool time_columns_include(const TimeColumns *columns, size_t column) {
    for (size_t i = 0; i < PART_COUNT; i++)
        if (columns->parts[i] == column || (i < columns->joined_count && columns->joined[i] == column))
            return true;
    return column == columns->date || column == columns->clock;
}

static bool is_part(const Rows *rows, size_t column, TimePart part) {
    const ColumnProfile *profile = column < rows_header(rows)->count ? rows_profile(rows, column) : NULL;
    if (profile && part == PART_HOUR && profile->hour_periods * 2 > profile->filled)
        return is_one_of(name_of(rows, column), part_kinds[part].names) || is_time_name(name_of(rows, column)) ||
               is_one_of(name_of(rows, column), "period|interval|zeitraum");
    return profile && profile->looks == LOOKS_NUMBER && profile->low >= part_kinds[part].low &&
           profile->high <= part_kinds[part].high && is_one_of(name_of(rows, column), part_kinds[part].names);
}

static size_t find_part(const Rows *rows, TimePart part) {
    for (size_t i = 0; i < rows_header(rows)->count; i++)
        if (is_part(rows, i, part))
            return i;
    return NONE;
}

/* A column called "min" or "sec" is a part of the time only if it follows the larger part. */
static void add_smaller_parts(const Rows *rows, TimeColumns *columns) {
    size_t *parts = columns->parts, last = columns->clock == NONE ? columns->date : columns->clock;
    const ColumnProfile *dates = rows_profile(rows, columns->date);
    const bool only_days = dates->looks != LOOKS_NUMBER ? dates->midnights
                                                        : dates->high < 1e8 && dates->low == floor(dates->low) &&
                                                              dates->high == floor(dates->high);
    const bool has_clock = columns->clock != NONE || !only_days;
    if (has_clock && last + 1 < rows_header(rows)->count && rows_profile(rows, last + 1)->half_days &&
        is_one_of(name_of(rows, last + 1), "|ampm|am/pm|am-pm|meridiem"))
        parts[PART_HALF_DAY] = last + 1;
    for (size_t i = 0; i < rows_header(rows)->count; i++)
        if (rows_profile(rows, i)->zones &&
            is_one_of(name_of(rows, i), "zone|timezone|tz|offset|utcoffset|gmtoffset|zeitzone"))
            parts[PART_ZONE] = i;
    if (!has_clock) {
        const size_t hour = find_part(rows, PART_HOUR);
        const bool is_duration =
            hour != NONE && rows_profile(rows, columns->date)->repeats == 0 && is_one_of(name_of(rows, hour), "hours");
        parts[PART_HOUR] = last = is_duration ? NONE : hour;
        parts[PART_DAY_FRACTION] = last == NONE ? find_part(rows, PART_DAY_FRACTION) : NONE;
        for (TimePart part = PART_MINUTE; part <= PART_SECOND && last != NONE; part++)
            parts[part] = last = is_part(rows, last + 1, part) ? last + 1 : NONE;
    }
    if (last != NONE && is_part(rows, last + 1, PART_MILLISECOND))
        parts[PART_MILLISECOND] = last + 1;
    parts[PART_OFFSET] = find_part(rows, PART_OFFSET);
}

typedef struct {
    size_t count, first, second;
} Candidates;

static void add_candidate(Candidates *candidates, size_t column) {
    if (candidates->count < 2)
        *(candidates->count ? &candidates->second : &candidates->first) = column;
    candidates->count++;
}

static Status refuse_several(const Rows *rows, size_t a, size_t b, const char *option, Error *error) {
    return refuse(error, "%s: several columns hold times, such as '%.80s' and '%.80s': name the right one with %s",
                  rows_path(rows), name_of(rows, a), name_of(rows, b), option);
}

bool may_be_row_time(const Rows *rows, size_t column) {
    return is_time_column(rows, column) && !text_equal(name_of(rows, column), "_start") &&
           !text_equal(name_of(rows, column), "_stop");
}

static Status choose_columns(const Rows *rows, const bool *taken, size_t *date, size_t *clock, Error *error) {
    Candidates whole = {0, NONE, NONE}, dates = whole, clocks = whole, numeric = whole;
    for (size_t i = 0; i < rows_header(rows)->count; i++) {
        const ColumnProfile *profile = rows_profile(rows, i);
        if ((taken && taken[i]) || !may_be_row_time(rows, i))
            continue;
        if (profile->looks == LOOKS_NUMBER || profile->looks == LOOKS_CLOCK)
            add_candidate(profile->looks == LOOKS_NUMBER ? &numeric : &clocks, i);
        else
            add_candidate(profile->midnights ? &dates : &whole, i);
    }
    if (dates.count == 0 && whole.count == 0)
        dates = numeric;
    const bool unnamed = *date == NONE && *clock == NONE;
    if (unnamed && whole.count + (dates.count && clocks.count) > 1)
        return refuse_several(rows, whole.first, whole.count > 1 ? whole.second : clocks.first, "--time-column", error);
    if (unnamed && whole.count) {
        *date = whole.first;
        return OK;
    }
    if (*date == NONE && dates.count > 1)
        return refuse_several(rows, dates.first, dates.second, clocks.count ? "--date-column" : "--time-column", error);
    if (*clock == NONE && clocks.count > 1)
        return refuse_several(rows, clocks.first, clocks.second, "--time-column", error);
    *date = *date == NONE ? dates.first : *date;
    *clock = *clock == NONE ? clocks.first : *clock;
    return OK;
}

/* The list runs from the largest part to the smallest. */
static Status take_listed(const Rows *rows, const size_t *listed, size_t count, TimeColumns *columns, Error *error) {
    *columns = time_columns_of(rows, listed[0], NONE);
    if (rows_options(rows)->time_format) {
        memcpy(columns->joined, listed, count * sizeof *listed);
        columns->joined_count = count;
        return OK;
    }
    const bool dated = is_time_column(rows, listed[0]);
    size_t part = !dated ? PART_YEAR : rows_profile(rows, listed[0])->midnights ? PART_HOUR : PART_MILLISECOND;
    for (size_t i = dated; i < count; i++) {
        const ColumnProfile *profile = rows_profile(rows, listed[i]);
        if (part == PART_HOUR && profile->looks == LOOKS_CLOCK) {
            columns->clock = listed[i];
            part = PART_MILLISECOND;
            continue;
        }
        const bool is_number = profile->looks == LOOKS_NUMBER || (part == PART_HOUR && profile->hour_periods);
        bool named_otherwise = false;
        for (TimePart other = PART_YEAR; other <= PART_MILLISECOND; other++)
            named_otherwise |= other != part && is_part(rows, listed[i], other);
        if (part > PART_MILLISECOND || named_otherwise || !is_number || (!dated && count < 3) ||
            profile->high > part_kinds[part].high)
            return refuse(
                error,
                "%s: --time-column lists a date or a year, month and day, and then an hour, minute and second. "
                "'%.80s' does not fit that: --time-format reads any other list, with spaces between its cells",
                rows_path(rows), name_of(rows, listed[i]));
        columns->parts[part++] = listed[i];
    }
    return OK;
}

static Status refuse_timeless(const Rows *rows, Error *error) {
    const char *pattern = rows_options(rows)->time_format;
    if (pattern)
        return refuse(error,
                      "%s: no column holds times that fit --time-format '%s'. If their parts are in several columns, "
                      "list those with --time-column A,B",
                      rows_path(rows), pattern);
    return refuse(error,
                  "%s: no column holds times that read like 2027-01-04 06:10 or 04.01.2027 06:10: give their pattern "
                  "with --time-format, or name their column or the columns of their parts with --time-column",
                  rows_path(rows));
}

Status time_columns_find(const Rows *rows, const bool *taken, TimeColumns *columns, Error *error) {
    const TableOptions *options = rows_options(rows);
    size_t date = NONE, listed[PART_COUNT] = {NONE}, count = 0;
    if (options->date_column)
        TRY(rows_require(rows, options->date_column, &date, error));
    if (options->time_column && !text_equal(options->time_column, "each"))
        TRY(rows_require_list(rows, options->time_column, listed, PART_COUNT - 1, &count, error));
    size_t clock = listed[0];
    if (date != NONE && count && (count > 1 || is_part(rows, clock, PART_HOUR))) {
        memmove(listed + 1, listed, count++ * sizeof *listed);
        listed[0] = date;
    }
    if (count > 1)
        return take_listed(rows, listed, count, columns, error);
    if (clock == NONE || (date == NONE && rows_profile(rows, clock)->looks == LOOKS_CLOCK))
        TRY(choose_columns(rows, taken, &date, &clock, error));
    const size_t day[] = {find_part(rows, PART_YEAR), find_part(rows, PART_MONTH), find_part(rows, PART_DAY)};
    const bool in_parts = date == NONE && day[0] != NONE && day[1] != NONE && day[2] != NONE &&
                          (clock == NONE || rows_profile(rows, clock)->looks == LOOKS_CLOCK);
    date = in_parts ? day[0] : date;
    if (date == NONE && clock == NONE)
        return refuse_timeless(rows, error);
    *columns = time_columns_of(rows, date == NONE ? clock : date, date == NONE ? NONE : clock);
    if (in_parts)
        memcpy(columns->parts, day, sizeof day);
    add_smaller_parts(rows, columns);
    return OK;
}
