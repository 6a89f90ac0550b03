#include "drivers/table/lab_sheet.h"

#include "base/json.h"
#include "base/wall_clock.h"
#include "drivers/table/day_end.h"
#include "drivers/table/lab_columns.h"
#include "drivers/table/number_survey.h"
#include "drivers/table/time_order.h"
#include "rows/names.h"

enum { MAX_LAB_ROWS = 1000000, ODD_REMARKS = 2 };

typedef struct {
    Rows *rows;
    const LabConfig *mapping;
    LabColumns columns;
    size_t *filter_columns;
    NumberStyle styles[MAX_SPECIMENS];
    TimeOrder order;
    NightShifts nights;
    LabResults results;
    LabSheetCounts counts;
} Sheet;

static void sheet_release(Sheet *sheet) {
    rows_destroy(sheet->rows);
    free(sheet->filter_columns);
    free(sheet->results.items);
}

static bool passes_filters(const Sheet *sheet, const Row *row) {
    for (size_t i = 0; i < sheet->mapping->only.count; i++) {
        const char *text = row->cells[sheet->filter_columns[i]], *wanted = sheet->mapping->only.items[i].value;
        if (!column_names_match(text, wanted) && cell_read(text).value != cell_read(wanted).value)
            return false;
    }
    return true;
}

/* The other columns of a sheet also bear witness to its decimal mark. */
static Status settle_numbers(Sheet *sheet, Error *error) {
    const Row *header = rows_header(sheet->rows), *row = NULL;
    AUTO_FREE NumberSurvey *surveys = NEW(NumberSurvey, header->count);
    for (;;) {
        TRY(rows_next(sheet->rows, &row, error));
        if (!row)
            break;
        if (++sheet->counts.read > MAX_LAB_ROWS)
            return refuse(error, "%s: more than the limit of %d rows", rows_path(sheet->rows), MAX_LAB_ROWS);
        for (size_t i = passes_filters(sheet, row) ? 0 : row->count; i < row->count; i++)
            survey_add(&surveys[i], row->cells[i], row->line, rows_options(sheet->rows));
    }
    NumberSurvey file = {0};
    for (size_t i = 0; i < header->count; i++)
        survey_pool(&file, &surveys[i]);
    for (size_t i = 0; i < sheet->columns.value_count; i++) {
        const size_t column = sheet->columns.values[i];
        TRY(survey_settle(&surveys[column], &file, sheet->rows, header->cells[column], &sheet->styles[i], error));
        if (surveys[column].forms[CELL_TEXT] > ODD_REMARKS || surveys[column].with_unit)
            TRY(survey_check_losses(&surveys[column], sheet->rows, header->cells[column], error));
        survey_report(&surveys[column], sheet->rows, header->cells[column]);
    }
    rows_rewind(sheet->rows);
    return OK;
}

static void read_specimens(const Sheet *sheet, const Row *row, LabResult *result) {
    double sum = 0;
    for (size_t i = 0; i < sheet->columns.value_count; i++) {
        const double value = style_value(sheet->styles[i], cell_read_measure(row->cells[sheet->columns.values[i]]));
        if (isnan(value) || is_missing_code(rows_options(sheet->rows), value))
            continue;
        result->specimens[result->specimen_count++] = value;
        sum += value;
    }
    result->value = result->specimen_count ? sum / (double)result->specimen_count : NAN;
}

/* In autumn's repeated hour it takes the later reading, so that no result is known too soon. */
static Status read_reported(Sheet *sheet, const Row *row, Time sampled, Time *reported, Error *error) {
    LabColumns *columns = &sheet->columns;
    Stamp stamp = {0};
    columns->reported.date = columns->sampled.date;
    columns->reported.clock = 0;
    if (columns->reported.rows)
        TRY(time_reader_read(&columns->reported, row, &stamp, error));
    if (stamp.count == 0) {
        *reported = columns->reported_after < 0 ? NO_TIME : sampled + columns->reported_after;
        return OK;
    }
    *reported = stamp.readings[stamp.count - 1];
    const bool shares_date = columns->reported.columns.date == columns->sampled.columns.date;
    const bool only_a_day = columns->reported.columns.clock == NONE &&
                            rows_profile(sheet->rows, columns->reported.columns.date)->looks == LOOKS_DATE &&
                            !strchr(row->cells[columns->reported.columns.date], ':');
    if ((shares_date && *reported < sampled) || (only_a_day && !shares_date))
        *reported += DAY;
    return OK;
}

static Status copy_label(const Sheet *sheet, const Row *row, size_t column, char label[64], Error *error) {
    if (column == NONE)
        return OK;
    if (strlen(row->cells[column]) >= 64)
        return refuse(error, "%s:%zu: the text in column '%.80s' is longer than the limit of 63 bytes",
                      rows_path(sheet->rows), row->line, rows_header(sheet->rows)->cells[column]);
    memcpy(label, row->cells[column], strlen(row->cells[column]) + 1);
    return OK;
}

static Status read_row(Sheet *sheet, const Row *row, size_t monitor, Error *error) {
    LabResult result = {.monitor = monitor};
    Stamp stamp;
    TRY(time_reader_read(&sheet->columns.sampled, row, &stamp, error));
    if (stamp.count == 0) {
        sheet->counts.without_time++;
        return OK;
    }
    const Time wall = time_order_choose(&sheet->order, &stamp, true);
    night_shifts_follow(&sheet->nights, &sheet->columns.sampled, row->line);
    time_order_add(&sheet->order, wall);
    result.sampled = wall;
    read_specimens(sheet, row, &result);
    TRY(read_reported(sheet, row, result.sampled, &result.reported, error));
    TRY(copy_label(sheet, row, sheet->columns.product, result.product, error));
    TRY(copy_label(sheet, row, sheet->columns.id, result.sample_id, error));
    if (!isfinite(result.value))
        sheet->counts.without_value++;
    else if (result.reported == NO_TIME)
        sheet->counts.without_report++;
    else if (result.reported < result.sampled)
        sheet->counts.reported_early++;
    else
        PUSH(sheet->results, result);
    return OK;
}

static Status read_rows(Sheet *sheet, size_t monitor, Error *error) {
    for (;;) {
        const Row *row = NULL;
        TRY(rows_next(sheet->rows, &row, error));
        if (!row)
            break;
        if (passes_filters(sheet, row)) {
            TRY(read_row(sheet, row, monitor, error));
        } else {
            time_reader_skim(&sheet->columns.sampled, row);
            sheet->counts.filtered++;
        }
    }
    TRY(time_reader_finish(&sheet->columns.sampled, error));
    TRY(night_shifts_check(&sheet->nights, &sheet->columns.sampled, error));
    return sheet->columns.reported.rows ? time_reader_finish(&sheet->columns.reported, error) : OK;
}

static void put_oldest_first(Sheet *sheet) {
    LabResult *results = sheet->results.items;
    const size_t count = sheet->results.count;
    for (size_t i = 0; i < count / 2 && sheet->order.step < 0; i++) {
        const LabResult newer = results[i];
        results[i] = results[count - 1 - i];
        results[count - 1 - i] = newer;
    }
    lab_results_sort(&sheet->results);
}

bool lab_results_agree(const LabResult *a, const LabResult *b) {
    return a->sampled == b->sampled && fabs(a->value - b->value) <= 1e-12 * fabs(a->value) &&
           text_equal(a->product, b->product);
}

/* What tells one sample from another. */
static char *result_key(const LabResult *result) {
    if (result->sample_id[0])
        return text_format("%zu #%s", result->monitor, result->sample_id);
    return text_format("%zu %lld %.12g", result->monitor, (long long)result->sampled, result->value);
}

/* Appends those that say something new. */
static void append_results(Sheet *sheet, LabResults *results) {
    AUTO(json_t) latest = json_object();
    for (size_t i = 0; i < results->count; i++) {
        AUTO_FREE char *key = result_key(&results->items[i]);
        json_object_set_new_nocheck(latest, key, json_integer((json_int_t)i));
    }
    for (size_t i = 0; i < sheet->results.count; i++) {
        const LabResult *result = &sheet->results.items[i];
        AUTO_FREE char *key = result_key(result);
        const int64_t earlier = json_get_integer(latest, key, -1);
        if (earlier >= 0 && lab_results_agree(&results->items[earlier], result)) {
            sheet->counts.repeated++;
            continue;
        }
        json_object_set_new_nocheck(latest, key, json_integer((json_int_t)results->count));
        PUSH(*results, *result);
        sheet->counts.used++;
    }
}

/* Sample numbers that start again each day or year would make every result a correction of an older one. */
static Status check_ids(const Sheet *sheet, Error *error) {
    AUTO(json_t) sampled = json_object();
    size_t moved = 0;
    const LabResult *example = NULL;
    for (size_t i = 0; i < sheet->results.count; i++) {
        const LabResult *result = &sheet->results.items[i];
        if (!result->sample_id[0])
            continue;
        if (json_get_integer(sampled, result->sample_id, result->sampled) != result->sampled && moved++ == 0)
            example = result;
        json_object_set_new_nocheck(sampled, result->sample_id, json_integer(result->sampled));
    }
    if (moved >= 5 && moved * 20 > sheet->results.count)
        return refuse(error,
                      "%s: %zu rows use the id of a sample cut at another time, such as '%s'. A row with a known id is "
                      "a correction, so ids must not start again: name another column as the id, or none",
                      rows_path(sheet->rows), moved, example->sample_id);
    return OK;
}

static Status report_dropped(const Sheet *sheet, Error *error) {
    const LabSheetCounts *counts = &sheet->counts;
    const struct {
        size_t count;
        const char *reason;
    } dropped[] = {{counts->without_time, "no sampling time"},
                   {counts->without_value, "no number for a value"},
                   {counts->without_report, "no time of reporting, and no --reported-after to go by"},
                   {counts->reported_early, "a time of reporting before the time of sampling"},
                   {sheet->results.count ? 0 : counts->filtered, "other values than the monitor's lab: only asks for"}};
    size_t commonest = 0;
    for (size_t i = 0; i < COUNT_OF(dropped); i++) {
        commonest = dropped[i].count > dropped[commonest].count ? i : commonest;
        if (dropped[i].count && sheet->results.count)
            table_note(rows_options(sheet->rows), "%s: left out %zu row%s with %s", rows_path(sheet->rows),
                       dropped[i].count, dropped[i].count == 1 ? "" : "s", dropped[i].reason);
    }
    if (sheet->results.count == 0)
        return refuse(error, "%s: no result can be used, as the rows have %s", rows_path(sheet->rows),
                      dropped[commonest].reason);
    return OK;
}

static Status read_sheet(Sheet *sheet, size_t monitor, Error *error) {
    sheet->filter_columns = NEW(size_t, sheet->mapping->only.count);
    for (size_t i = 0; i < sheet->mapping->only.count; i++)
        TRY(rows_require(sheet->rows, sheet->mapping->only.items[i].column, &sheet->filter_columns[i], error));
    TRY(lab_columns_find(sheet->rows, sheet->mapping, &sheet->columns, error));
    TRY(settle_numbers(sheet, error));
    if (sheet->counts.read == 0) {
        table_note(rows_options(sheet->rows), "%s has a header but no rows", rows_path(sheet->rows));
        return OK;
    }
    TRY(read_rows(sheet, monitor, error));
    TRY(check_ids(sheet, error));
    return report_dropped(sheet, error);
}

Status lab_sheet_read(const char *path, const LabConfig *mapping, size_t monitor, const TableOptions *options,
                      LabResults *results, LabSheetCounts *counts, Error *error) {
    static const LabConfig unmapped = {.reported_after = -1};
    __attribute__((cleanup(sheet_release))) Sheet sheet = {.mapping = mapping ? mapping : &unmapped};
    TRY(rows_open(path, options, &sheet.rows, error));
    TRY(read_sheet(&sheet, monitor, error));
    put_oldest_first(&sheet);
    append_results(&sheet, results);
    lab_results_sort(results);
    if (counts)
        *counts = sheet.counts;
    return OK;
}
