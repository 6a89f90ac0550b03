#include "drivers/table/lab_columns.h"

#include <ctype.h>

#include "rows/names.h"

static Status require_one_or_two(const Rows *rows, const TextList *names, size_t columns[2], Error *error) {
    if (names->count > 2)
        return refuse(error, "%s: a time takes one column, or a date's and a time's, not %zu", rows_path(rows),
                      names->count);
    for (size_t i = 0; i < names->count; i++)
        TRY(rows_require(rows, names->items[i], &columns[i], error));
    return OK;
}

static Status find_sampled(Rows *rows, const LabConfig *mapping, const size_t reported[2], TimeReader *reader,
                           Error *error) {
    size_t named[2] = {rows_find(rows, "time"), NONE};
    TRY(require_one_or_two(rows, &mapping->time_columns, named, error));
    const ColumnProfile *profile = named[0] == NONE ? NULL : rows_profile(rows, named[0]);
    const bool lacks_date =
        profile && (profile->looks == LOOKS_CLOCK || (profile->looks == LOOKS_NUMBER && profile->high <= 1));
    if (profile && (mapping->time_columns.count || !lacks_date))
        return time_reader_start(rows, time_columns_of(rows, named[0], named[1]), DATES_UNKNOWN, reader, error);
    AUTO_FREE bool *taken = NEW(bool, rows_header(rows)->count);
    for (size_t i = 0; i < 2; i++)
        if (reported[i] != NONE)
            taken[reported[i]] = true;
    return time_reader_find(rows, taken, reader, error);
}

static Status find_times(Rows *rows, const LabConfig *mapping, LabColumns *columns, Error *error) {
    const TableOptions *options = rows_options(rows);
    size_t reported[2] = {rows_find(rows, "reported"), NONE};
    TRY(require_one_or_two(rows, &mapping->reported_columns, reported, error));
    TRY(find_sampled(rows, mapping, reported, &columns->sampled, error));
    if (columns->sampled.columns.clock == NONE && !columns->sampled.has_parts &&
        rows_profile(rows, columns->sampled.columns.date)->looks == LOOKS_DATE)
        table_note(options, "%s: the samples have dates but no times of day, so each is taken as cut at midnight",
                   rows_path(rows));
    columns->reported_after = options->has_reported_after ? options->reported_after : mapping->reported_after;
    if (reported[0] == NONE && columns->reported_after < 0)
        return refuse(
            error,
            "%s: no column 'reported' says when each result was known: add one, or give the lab's usual delay "
            "with --reported-after or the monitor's lab: reported_after",
            rows_path(rows));
    if (reported[0] == NONE)
        return OK;
    if (reported[1] == NONE && rows_profile(rows, reported[0])->looks == LOOKS_CLOCK)
        reported[1] = columns->sampled.columns.date;
    TRY(time_reader_start(rows, time_columns_of(rows, reported[0], reported[1]), DATES_UNKNOWN, &columns->reported,
                          error));
    columns->reported.carries_date = columns->reported.columns.date == columns->sampled.columns.date;
    /* One sheet has one order of day and month, whichever column shows it. */
    if (columns->reported.order == DATES_UNKNOWN)
        columns->reported.order = columns->sampled.order;
    if (columns->sampled.order == DATES_UNKNOWN)
        columns->sampled.order = columns->reported.order;
    return OK;
}

static Status find_optional(const Rows *rows, const char *name, size_t usual, size_t *column, Error *error) {
    *column = usual;
    return name ? rows_require(rows, name, column, error) : OK;
}

static size_t usual_id_column(const Rows *rows) {
    const Row *header = rows_header(rows);
    for (size_t i = 0; i < header->count; i++)
        if (is_one_of(header->cells[i], "sampleid|sample-id|sampleno|sampleno.|samplenumber|sample#"))
            return i;
    return NONE;
}

/* For the property IB: 0 for "IB" or "IB (N/mm2)", 2 for "IB2" or "IB #2", and -1 for any other heading. */
static int specimen_number(const char *heading, const char *property) {
    AUTO_FREE char *key = column_key(heading), *name = column_key(property);
    if (strncmp(key, name, strlen(name)) != 0)
        return -1;
    int number = 0;
    for (const char *rest = key + strlen(name); *rest; rest++) {
        if (strchr("([", *rest) && !isdigit((unsigned char)rest[1]) && strpbrk(rest, ")]"))
            rest = strpbrk(rest, ")]");
        else if (isdigit((unsigned char)*rest) && number <= MAX_SPECIMENS)
            number = number * 10 + *rest - '0';
        else if (!strchr("_-#.()[]", *rest))
            return -1;
    }
    return number;
}

/* NONE if the numbers have a gap or a repeat: TS24 beside TS1 and TS2 may be a specimen or another test. */
static size_t named_specimens(const Rows *rows, const char *property, size_t columns[MAX_SPECIMENS + 1]) {
    const Row *header = rows_header(rows);
    size_t seen[MAX_SPECIMENS + 3] = {0}, numbered = 0, plain = NONE;
    for (size_t i = 0; i < header->count; i++) {
        const int number = MIN(specimen_number(header->cells[i], property), MAX_SPECIMENS + 2);
        if (number < 0)
            continue;
        seen[number]++;
        numbered += number > 0;
        plain = number == 0 ? i : plain;
        if (number > 0 && number <= MAX_SPECIMENS + 1)
            columns[number - 1] = i;
    }
    if (!seen[1]) {
        columns[0] = plain;
        return seen[0] > 1 ? NONE : seen[0];
    }
    for (size_t number = 1; number <= MIN(numbered, MAX_SPECIMENS + 1); number++)
        if (seen[number] != 1)
            return NONE;
    return numbered;
}

size_t lab_columns_usual_values(const Rows *rows, const MonitorConfig *monitor, bool shared,
                                size_t columns[MAX_SPECIMENS + 1]) {
    columns[0] = rows_find(rows, "value");
    if (columns[0] != NONE && (!shared || monitor->lab.only.count))
        return 1;
    return named_specimens(rows, monitor->short_name, columns);
}

Status lab_columns_find(Rows *rows, const MonitorConfig *monitor, bool shared, LabColumns *columns, Error *error) {
    const LabConfig *mapping = &monitor->lab;
    const TextList *values = &mapping->value_columns;
    *columns = (LabColumns){.value_count = values->count};
    if (!values->count)
        columns->value_count = lab_columns_usual_values(rows, monitor, shared, columns->values);
    if (columns->value_count == NONE)
        return refuse(error,
                      "%s: it is not clear which columns hold the specimens of %s: list them under lab: columns: value",
                      rows_path(rows), monitor->short_name);
    if (columns->value_count > MAX_SPECIMENS)
        return refuse(error, "%s: more than the limit of %d specimens", rows_path(rows), MAX_SPECIMENS);
    for (size_t i = 0; i < values->count; i++)
        TRY(rows_require(rows, values->items[i], &columns->values[i], error));
    if (!columns->value_count)
        return error_context(rows_require(rows, "value", &columns->values[0], error), error,
                             "the results need a column value, %s or %s1", monitor->short_name, monitor->short_name);
    TRY(find_optional(rows, mapping->product_column, rows_find(rows, "product"), &columns->product, error));
    TRY(find_optional(rows, mapping->id_column, usual_id_column(rows), &columns->id, error));
    return find_times(rows, mapping, columns, error);
}
