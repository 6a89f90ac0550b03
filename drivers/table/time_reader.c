#include "drivers/table/time_reader.h"

#include <ctype.h>
#include <math.h>

#include "base/wall_clock.h"
#include "rows/cell.h"
#include "rows/names.h"
#include "rows/time_pattern.h"

enum { PLAIN_DATES_TO_TRUST = 200 };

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
        const unsigned orders = orders_of(row->cells[reader->columns.date], &disagree);
        possible = possible & orders ? possible & orders : possible;
        count += !disagree;
    }
    if (__builtin_popcount(possible) == 1)
        reader->order = (DateOrder)__builtin_ctz(possible);
    return OK;
}

/* "Time (UTC)" or "Date, GMT+01:00". With more after it, as in "(UTC+01:00) Berlin", it names a zone with summer time.
 */
static bool offset_in_name(const char *name, Duration *offset) {
    const char *zone = strcasestr(name, "utc") ? strcasestr(name, "utc") : strstr(name, "GMT");
    if (!zone)
        return false;
    char *end = (char *)zone + 3;
    const long sign = *end == '+' ? 1 : *end == '-' ? -1 : 0;
    const long hours = sign ? strtol(end + 1, &end, 10) : 0, minutes = *end == ':' ? strtol(end + 1, &end, 10) : 0;
    if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59)
        return false;
    *offset = sign * (hours * HOUR + minutes * MINUTE);
    return end[strspn(end, ")] ")] == '\0' || (zone == name && !sign && !strcasestr(name, "offset"));
}

Status time_reader_start(Rows *rows, TimeColumns columns, DateOrder order, TimeReader *reader, Error *error) {
    const TableOptions *options = rows_options(rows);
    const char *const *names = rows_header(rows)->cells;
    *reader = (TimeReader){.rows = rows,
                           .columns = columns,
                           .order = options->date_order ? options->date_order : order,
                           .pattern = options->time_format,
                           .profile = rows_profile(rows, columns.date),
                           .day_start = options->day_start,
                           .carries_date = rows_profile(rows, columns.date)->dates_once,
                           .date = NO_TIME,
                           .known_quarter = NO_TIME};
    for (size_t i = 0; i < PART_COUNT; i++)
        reader->has_parts |= columns.parts[i] != NONE;
    reader->has_offset =
        !options->has_zone && (offset_in_name(names[columns.date], &reader->offset) ||
                               (columns.clock != NONE && offset_in_name(names[columns.clock], &reader->offset)));
    if (rows_profile(rows, columns.date)->looks == LOOKS_CLOCK && !options->date_order && !columns.joined_count)
        return refuse(error,
                      "%s: column '%.80s' holds times of day, and no column holds their dates. For dates that were "
                      "not recognised, give --time-format",
                      rows_path(rows), names[columns.date]);
    rows_rewind(rows);
    if (reader->order == DATES_UNKNOWN)
        TRY(settle_order(reader, error));
    rows_rewind(rows);
    return OK;
}

Status time_reader_find(Rows *rows, const bool *taken, TimeReader *reader, Error *error) {
    TimeColumns columns;
    TRY(time_columns_find(rows, taken, &columns, error));
    return time_reader_start(rows, columns, DATES_UNKNOWN, reader, error);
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

/* NaN unless the cell is a number from 0 to `high`; 0 if there is no such column. */
static double part_of(const TimeReader *reader, const Row *row, TimePart part, double high) {
    const size_t column = reader->columns.parts[part];
    const double start = column != NONE && part == PART_HOUR ? hour_period_read(row->cells[column]) : (double)NAN;
    const double value = column == NONE ? 0 : isnan(start) ? cell_read(row->cells[column]).value : start;
    return value >= (part == PART_OFFSET ? -high : 0) && value <= high ? value : NAN;
}

static bool read_date_parts(const TimeReader *reader, const Row *row, Time *date) {
    const double year = part_of(reader, row, PART_YEAR, 9999), month = part_of(reader, row, PART_MONTH, 12),
                 day = part_of(reader, row, PART_DAY, 31);
    if (isnan(year + month + day))
        return false;
    const int since_1900 = year < 70 ? (int)year + 100 : year < 100 ? (int)year : (int)year - 1900;
    return midnight_of((struct tm){.tm_year = since_1900, .tm_mon = (int)month - 1, .tm_mday = (int)day}, date);
}

static bool add_clock_parts(const TimeReader *reader, const Row *row, WrittenTime *time) {
    const double seconds = part_of(reader, row, PART_HOUR, 24) * 3600 + part_of(reader, row, PART_MINUTE, 59) * 60 +
                           part_of(reader, row, PART_SECOND, 60) + part_of(reader, row, PART_MILLISECOND, 999) / 1000 +
                           round(part_of(reader, row, PART_DAY_FRACTION, 1) * 86400);
    const double offset = part_of(reader, row, PART_OFFSET, 14 * 60);
    if (isnan(seconds + offset))
        return false;
    if (reader->columns.parts[PART_MILLISECOND] != NONE)
        time->clock -= time->clock % SECOND;
    time->clock += duration_from_seconds(seconds);
    time->has_clock |= reader->columns.parts[PART_HOUR] != NONE || reader->columns.parts[PART_DAY_FRACTION] != NONE;
    if (reader->columns.parts[PART_HALF_DAY] != NONE && time->clock < 13 * HOUR)
        time->clock =
            time->clock % (DAY / 2) + is_one_of(row->cells[reader->columns.parts[PART_HALF_DAY]], "pm") * DAY / 2;
    if (reader->columns.parts[PART_ZONE] != NONE && !time->has_offset)
        return offset_read(row->cells[reader->columns.parts[PART_ZONE]], time);
    if (reader->columns.parts[PART_OFFSET] != NONE && !time->has_offset) {
        time->has_offset = true;
        time->offset = duration_from_seconds(offset * 60);
    }
    return true;
}

static bool read_by_pattern(const TimeReader *reader, const Row *row, WrittenTime *time) {
    const TimeColumns *columns = &reader->columns;
    if (columns->joined_count == 0)
        return time_pattern_read(reader->pattern, row->cells[columns->date], time);
    char text[PART_COUNT * 41], *end = text;
    for (size_t i = 0; i < columns->joined_count; i++)
        end += snprintf(end, 42 - (i == 0), "%s%.39s", i ? " " : "", row->cells[columns->joined[i]]);
    return time_pattern_read(reader->pattern, text, time);
}

/* What the date's column says, which may include the time of day. */
static Status read_date_cell(TimeReader *reader, const Row *row, WrittenTime *time, bool *readable, Error *error) {
    const char *text = row->cells[reader->columns.date], *rest = NULL;
    if (reader->columns.parts[PART_YEAR] != NONE) {
        *readable = read_date_parts(reader, row, &time->date);
        return OK;
    }
    *readable = reader->pattern && read_by_pattern(reader, row, time);
    if (*readable || reader->columns.joined_count)
        return OK;
    *readable = reader->profile->looks == LOOKS_NUMBER && numeric_time_read(text, time);
    if (*readable) {
        if (rows_origin(reader->rows) == ORIGIN_WORKBOOK_1904 && cell_read(text).value < 1e5)
            time->date += DAYS_TO_1904 * DAY;
        return OK;
    }
    *time = (WrittenTime){0};
    TRY(read_date(reader, text, &rest, &time->date, error));
    *readable = rest && clock_read_after_date(rest, time);
    return OK;
}

static Status settle_period(const TimeReader *reader, const Row *row, WrittenTime *time, Error *error) {
    const size_t column = reader->columns.clock == NONE ? reader->columns.date : reader->columns.clock;
    const PeriodSign periods = rows_profile(reader->rows, column)->periods;
    const bool is_iso = reader->columns.clock == NONE && strchr(row->cells[column], 'T');
    if (periods == PERIOD_MAYBE && time->period == PERIOD_MAYBE && !is_iso)
        return refuse(error,
                      "'%.80s' may end in an offset from UTC or in the end of a period: give --time-format, with %%z "
                      "for an offset, or with the end spelt out",
                      row->cells[column]);
    time->has_offset = periods != PERIOD_YES;
    return OK;
}

/* A night shift's rows pass midnight with no new date. */
static void follow_day(TimeReader *reader, WrittenTime *time, bool carried) {
    if (carried && !reader->profile->falling && !reader->day_start && time->clock + DAY / 2 <= reader->clock)
        time->date = reader->date += DAY;
    reader->clock = time->clock;
    if (time->has_clock && time->clock < reader->day_start)
        time->date += DAY;
}

static bool holds_only(const Row *row, size_t column) {
    for (size_t i = 0; i < row->count; i++)
        if (i != column && *row->cells[i])
            return false;
    return true;
}

static Status read_stamp(TimeReader *reader, const Row *row, Stamp *stamp, Error *error) {
    const TimeColumns *columns = &reader->columns;
    const char *date = row->cells[columns->date], *clock = columns->clock == NONE ? "" : row->cells[columns->clock];
    WrittenTime time = {0};
    bool dated = false;
    *stamp = (Stamp){0};
    TRY(read_date_cell(reader, row, &time, &dated, error));
    const bool carried = !dated && reader->carries_date && reader->date != NO_TIME &&
                         (*date ? columns->clock == NONE && clock_read(date, &time) : true);
    if (dated) {
        reader->date = time.date;
        reader->clock = 0;
    } else if (!carried && strpbrk(date, "0123456789")) {
        reader->date = NO_TIME;
    }
    time.date = reader->date;
    const bool timed = (columns->clock == NONE || clock_read(clock, &time)) &&
                       (!reader->has_parts || add_clock_parts(reader, row, &time));
    if (!(dated || (carried && time.has_clock)) || !timed) {
        if (!dated || *clock || (reader->has_parts && columns->clock == NONE && !holds_only(row, columns->date)))
            count_unreadable(reader, date, clock, row->line);
        return OK;
    }
    if (reader->carries_date && !time.has_clock && holds_only(row, columns->date))
        return OK;
    if (time.period == PERIOD_MAYBE || time.period == PERIOD_UNLIKELY)
        TRY(settle_period(reader, row, &time, error));
    follow_day(reader, &time, carried);
    reader->read++;
    if (!time.has_offset && !reader->has_offset)
        return read_local(reader, time.date + time.clock, stamp, error);
    *stamp = (Stamp){{time.date + time.clock - (time.has_offset ? time.offset : reader->offset)}, 1};
    return OK;
}

Stamp time_reader_skim(TimeReader *reader, const Row *row) {
    const size_t read = reader->read, unreadable = reader->unreadable;
    Stamp stamp;
    Error ignored;
    const Status status = read_stamp(reader, row, &stamp, &ignored);
    reader->read = read;
    reader->unreadable = unreadable;
    return status == OK ? stamp : (Stamp){0};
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
        return refuse(error,
                      "%s:%zu: '%s' is not a date and time such as 2027-01-04 06:10 or 04.01.2027 06:10: if it is "
                      "spelt another way, give --time-format",
                      path, reader->first_unreadable_line, reader->first_unreadable);
    if (reader->unreadable)
        table_note(rows_options(reader->rows), "%s:%zu: '%s' is not a time; such rows are left out (%zu)", path,
                   reader->first_unreadable_line, reader->first_unreadable, reader->unreadable);
    return OK;
}
