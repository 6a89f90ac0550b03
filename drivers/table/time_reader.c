#include "drivers/table/time_reader.h"

#include <ctype.h>

#include "base/wall_clock.h"
#include "rows/names.h"

enum { PLAIN_DATES_TO_TRUST = 200 };

static bool holds_numeric_times(const Rows *rows, size_t column) {
    const ColumnProfile *profile = rows_profile(rows, column);
    WrittenTime time;
    return profile->looks == LOOKS_NUMBER && is_time_name(rows_header(rows)->cells[column]) &&
           numeric_time_read(number_text(profile->low).text, &time) &&
           numeric_time_read(number_text(profile->high).text, &time);
}

bool is_time_column(const Rows *rows, size_t column) {
    return rows_profile(rows, column)->looks > LOOKS_NUMBER || holds_numeric_times(rows, column);
}

/* The orders, as bits, in which the text is a date, and whether they disagree on which. */
static unsigned orders_of(const char *text, bool *disagree) {
    unsigned orders = 0;
    Time date = 0, first = 0;
    for (DateOrder order = DATES_DAY_FIRST; order <= DATES_YEAR_FIRST; order++) {
        if (!date_read(text, order, false, &date))
            continue;
        first = orders ? first : date;
        *disagree |= date != first;
        orders |= 1U << order;
    }
    return orders;
}

/* Reads on until a date such as 14/03 shows the order. If none does, time_reader_read() refuses the first in doubt. */
static Status settle_order(TimeReader *reader, Error *error) {
    const unsigned all = 1U << DATES_DAY_FIRST | 1U << DATES_MONTH_FIRST | 1U << DATES_YEAR_FIRST;
    unsigned possible = all;
    for (size_t count = 0; __builtin_popcount(possible) > 1 && (possible != all || count < PLAIN_DATES_TO_TRUST);) {
        const Row *row = NULL;
        bool disagree = false;
        TRY(rows_next(reader->rows, &row, error));
        if (!row)
            break;
        const unsigned orders = orders_of(row->cells[reader->date], &disagree);
        possible = possible & orders ? possible & orders : possible;
        count += !disagree;
    }
    if (__builtin_popcount(possible) == 1)
        reader->order = (DateOrder)__builtin_ctz(possible);
    return OK;
}

Status time_reader_start(Rows *rows, size_t first, size_t second, TimeReader *reader, Error *error) {
    const bool swapped = second != NONE && rows_profile(rows, first)->looks == LOOKS_CLOCK;
    *reader = (TimeReader){.rows = rows,
                           .date = swapped ? second : first,
                           .clock = swapped ? first : second,
                           .order = rows_options(rows)->date_order,
                           .known_quarter = NO_TIME};
    if (rows_profile(rows, reader->date)->looks == LOOKS_CLOCK && reader->order == DATES_UNKNOWN)
        return refuse(error, "%s: column '%.80s' holds times of day, and no column holds their dates", rows_path(rows),
                      rows_header(rows)->cells[reader->date]);
    rows_rewind(rows);
    if (reader->order == DATES_UNKNOWN)
        TRY(settle_order(reader, error));
    rows_rewind(rows);
    return OK;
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
                  rows_path(rows), rows_header(rows)->cells[a], rows_header(rows)->cells[b], option);
}

typedef struct {
    Candidates whole, dates, clocks, numeric;
} TimeColumns;

static TimeColumns list_time_columns(const Rows *rows, const bool *taken) {
    const Candidates none = {0, NONE, NONE};
    TimeColumns found = {none, none, none, none};
    for (size_t i = 0; i < rows_header(rows)->count; i++) {
        const ColumnProfile *profile = rows_profile(rows, i);
        if ((taken && taken[i]) || !is_time_column(rows, i))
            continue;
        if (profile->looks == LOOKS_NUMBER)
            add_candidate(&found.numeric, i);
        else if (profile->looks == LOOKS_CLOCK)
            add_candidate(&found.clocks, i);
        else
            add_candidate(profile->midnights ? &found.dates : &found.whole, i);
    }
    if (found.dates.count == 0 && found.whole.count == 0)
        found.dates = found.numeric;
    return found;
}

static Status choose_columns(const Rows *rows, const bool *taken, size_t *date, size_t *clock, Error *error) {
    const TimeColumns found = list_time_columns(rows, taken);
    const bool unnamed = *date == NONE && *clock == NONE;
    if (unnamed && found.whole.count + (found.dates.count && found.clocks.count) > 1)
        return refuse_several(rows, found.whole.first, found.whole.count > 1 ? found.whole.second : found.clocks.first,
                              "--time-column", error);
    if (unnamed && found.whole.count) {
        *date = found.whole.first;
        return OK;
    }
    if (*date == NONE && found.dates.count > 1)
        return refuse_several(rows, found.dates.first, found.dates.second,
                              found.clocks.count ? "--date-column" : "--time-column", error);
    if (*clock == NONE && found.clocks.count > 1)
        return refuse_several(rows, found.clocks.first, found.clocks.second, "--time-column", error);
    *date = *date == NONE ? found.dates.first : *date;
    *clock = *clock == NONE ? found.clocks.first : *clock;
    if (*date == NONE && *clock == NONE)
        return refuse(error,
                      "%s: no column holds times that read like 2027-01-04 06:10 or 04.01.2027 06:10: "
                      "name it with --time-column",
                      rows_path(rows));
    return OK;
}

Status time_reader_find(Rows *rows, const bool *taken, TimeReader *reader, Error *error) {
    const TableOptions *options = rows_options(rows);
    size_t date = NONE, clock = NONE;
    if (options->date_column)
        TRY(rows_require(rows, options->date_column, &date, error));
    if (options->time_column)
        TRY(rows_require(rows, options->time_column, &clock, error));
    if (clock == NONE || (date == NONE && rows_profile(rows, clock)->looks == LOOKS_CLOCK))
        TRY(choose_columns(rows, taken, &date, &clock, error));
    return time_reader_start(rows, date == NONE ? clock : date, date == NONE ? NONE : clock, reader, error);
}

/* `*rest` is what follows the date, or NULL if there is none. */
static Status read_date(TimeReader *reader, const char *text, const char **rest, Time *date, Error *error) {
    const size_t known = reader->known_length;
    if (known && strncmp(text, reader->known_text, known) == 0 && !isdigit((unsigned char)text[known])) {
        *rest = text + known;
        *date = reader->known_date;
        return OK;
    }
    const bool given = rows_options(reader->rows)->date_order != DATES_UNKNOWN;
    *rest = date_read(text, reader->order, given, date);
    bool disagree = false;
    const unsigned orders = *rest ? 0 : orders_of(text, &disagree);
    if (orders && reader->order != DATES_UNKNOWN)
        return refuse(error, "'%.80s' has its day and month in another order than %s", text,
                      given ? "--dates says" : "the dates before it");
    if (disagree)
        return refuse(error, "no date shows whether '%.80s' has its day%s first: give --dates dmy or --dates %s", text,
                      orders & 1U << DATES_MONTH_FIRST ? " or its month" : " or its year",
                      orders & 1U << DATES_MONTH_FIRST ? "mdy" : "ymd");
    if (orders)
        *rest = date_read(text, (DateOrder)__builtin_ctz(orders), false, date);
    if (*rest && (size_t)(*rest - text) <= sizeof reader->known_text) {
        reader->known_length = (size_t)(*rest - text);
        reader->known_date = *date;
        memcpy(reader->known_text, text, reader->known_length);
    }
    return OK;
}

/* Clocks change on a quarter of an hour. */
static Status read_local(TimeReader *reader, Time local, Stamp *stamp, Error *error) {
    const Time quarter = time_floor(local, 15 * MINUTE);
    if (quarter != reader->known_quarter) {
        reader->quarter_stamp.count = zone_readings(quarter, reader->quarter_stamp.readings);
        reader->known_quarter = quarter;
    }
    *stamp = reader->quarter_stamp;
    for (size_t i = 0; i < stamp->count; i++)
        stamp->readings[i] += local - quarter;
    if (stamp->count == 0)
        return refuse(error, "this time does not exist in the local zone, as the clocks went forward then: "
                             "name the file's zone with --timezone (UTC, or Etc/GMT-1 for UTC+1 all year)");
    return OK;
}

static void count_unreadable(TimeReader *reader, const char *date, const char *clock, size_t line) {
    if ((!strpbrk(date, "0123456789") && !isdigit((unsigned char)*clock)) || reader->unreadable++ > 0)
        return;
    reader->first_unreadable_line = line;
    snprintf(reader->first_unreadable, sizeof reader->first_unreadable, "%.45s%s%.45s", date,
             *date && *clock ? " " : "", clock);
}

static Status read_stamp(TimeReader *reader, const Row *row, Stamp *stamp, Error *error) {
    const char *date = row->cells[reader->date], *clock = reader->clock == NONE ? "" : row->cells[reader->clock];
    const char *rest = NULL;
    WrittenTime time = {0};
    bool readable = rows_profile(reader->rows, reader->date)->looks == LOOKS_NUMBER && numeric_time_read(date, &time);
    if (!readable) {
        time = (WrittenTime){0};
        TRY(read_date(reader, date, &rest, &time.date, error));
        readable = rest && clock_read_after_date(rest, &time);
    }
    *stamp = (Stamp){0};
    if (!readable || (reader->clock != NONE && !clock_read(clock, &time))) {
        if (!readable || *clock)
            count_unreadable(reader, date, clock, row->line);
        return OK;
    }
    reader->read++;
    if (!time.has_offset)
        return read_local(reader, time.date + time.clock, stamp, error);
    *stamp = (Stamp){{time.date + time.clock - time.offset}, 1};
    return OK;
}

Status time_reader_read(TimeReader *reader, const Row *row, Stamp *stamp, Error *error) {
    const Status status = read_stamp(reader, row, stamp, error);
    return status == OK ? OK : error_context(status, error, "%s:%zu", rows_path(reader->rows), row->line);
}

Status time_reader_finish(const TimeReader *reader, Error *error) {
    const char *path = rows_path(reader->rows);
    const bool footers =
        !isdigit((unsigned char)reader->first_unreadable[0]) && reader->unreadable <= 3 && reader->read;
    if (reader->unreadable * 100 > reader->read && !footers)
        return refuse(error, "%s:%zu: '%s' is not a date and time such as 2027-01-04 06:10 or 04.01.2027 06:10", path,
                      reader->first_unreadable_line, reader->first_unreadable);
    if (reader->unreadable)
        table_note(rows_options(reader->rows), "%s:%zu: '%s' is not a time; such rows are left out (%zu)", path,
                   reader->first_unreadable_line, reader->first_unreadable, reader->unreadable);
    return OK;
}
