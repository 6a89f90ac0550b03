#include "drivers/table/lab_sheet.h"

#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "config/units.h"
#include "drivers/table/day_end.h"
#include "drivers/table/lab_columns.h"
#include "drivers/table/number_survey.h"
#include "drivers/table/time_order.h"
#include "rows/names.h"

/* With more words than this, and than numbers, the wrong column was named or a word means "not tested". */
enum { MAX_LAB_ROWS = 1000000, MOST_WORDS_TO_HOLD = 20 };

/* One property's reading of a sheet. */
typedef struct {
    Rows *rows;
    const MonitorConfig *monitor;
    const LabConfig *mapping;
    bool watched;
    LabColumns columns;
    size_t *filter_columns;
    NumberStyle styles[MAX_SPECIMENS];
    char units[MAX_SPECIMENS][16]; /* that a column's numbers usually carry */
    TimeOrder order;
    NightShifts nights;
    LabResults results;
    size_t wordy; /* results with no number at all */
    LabSheetCounts counts;
} Sheet;

static void sheet_release(Sheet *sheet) {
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

/* The other columns of a sheet also show its decimal mark. */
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
        if (sheet->styles[i].units && surveys[column].with_unit > 1)
            memcpy(sheet->units[i], surveys[column].unit, sizeof sheet->units[i]);
        AUTO_FREE char *heading = text_copy(header->cells[column]);
        const char *own = sheet->monitor->units;
        if (units_differ(heading_take_units(heading).text, own) || units_differ(sheet->units[i], own))
            return refuse(error, "%s: column '%.80s' is in other units than %s: write its results in %.40s",
                          rows_path(sheet->rows), header->cells[column], sheet->monitor->name, own);
    }
    rows_rewind(sheet->rows);
    return OK;
}

static bool means_not_tested(const char *text, const TableOptions *options) {
    return !*text || is_missing_word(options, text) ||
           is_one_of(text, "-|--|---|–|—|n/a|n.a.|na|nan|null|none|#n/a|#nv|#div/0!");
}

static bool is_plain_number(const Sheet *sheet, size_t specimen, const char *text, Cell cell) {
    const char *unit = text + cell.unit_at;
    return cell_is_number(cell) && (!cell.unit_at || text_equal(unit, sheet->monitor->units) ||
                                    (text_equal(unit, sheet->units[specimen]) && !strpbrk(unit, "*?!")));
}

/* The one number in a text such as "<0,05" or "0,12*", which is what confirming the row accepts. */
static Cell face_value(const char *text) {
    const char *start = text + strcspn(text, "0123456789");
    const size_t length = strspn(start, "0123456789.,");
    AUTO_FREE char *number = text_format("%.*s", (int)length, start);
    return cell_read(strpbrk(start + length, "0123456789") ? "" : number);
}

static void note_unclear(LabResult *result, const char *text) {
    AUTO_FREE char *all = text_format("%s%s%s", result->unclear, result->unclear[0] ? "; " : "", text);
    size_t length = MIN(strlen(text_make_plain(all)), sizeof result->unclear - 1);
    while (length && (all[length] & 0xC0) == 0x80)
        length--;
    snprintf(result->unclear, sizeof result->unclear, "%.*s", (int)length, all);
}

static void read_specimens(const Sheet *sheet, const Row *row, LabResult *result) {
    const TableOptions *options = rows_options(sheet->rows);
    for (size_t i = 0; i < sheet->columns.value_count; i++) {
        const char *text = row->cells[sheet->columns.values[i]];
        if (means_not_tested(text, options))
            continue;
        Cell cell = cell_read_measure(text);
        if (!is_plain_number(sheet, i, text, cell)) {
            note_unclear(result, text);
            cell = cell_is_number(cell) ? cell : face_value(text);
        }
        cell.unit_at = 0;
        const double value = style_value(sheet->styles[i], cell);
        if (isfinite(value) && !is_missing_code(options, value))
            result->specimens[result->specimen_count++] = value;
    }
    lab_result_average(result);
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

static void note_loss(Sheet *sheet, const Row *row, const char *reason) {
    if (!sheet->counts.loss) {
        sheet->counts.loss = reason;
        sheet->counts.loss_line = row->line;
    }
}

static Status read_row(Sheet *sheet, const Row *row, size_t monitor, Error *error) {
    LabResult result = {.monitor = monitor};
    Stamp stamp;
    TRY(time_reader_read(&sheet->columns.sampled, row, &stamp, error));
    read_specimens(sheet, row, &result);
    if (stamp.count == 0) {
        sheet->counts.without_time++;
        if (result.specimen_count && !rows_is_summary(sheet->rows, row))
            note_loss(sheet, row, "no sampling time");
        return OK;
    }
    const Time wall = time_order_choose(&sheet->order, &stamp, true);
    night_shifts_follow(&sheet->nights, &sheet->columns.sampled, row->line);
    time_order_add(&sheet->order, wall);
    result.sampled = wall;
    TRY(read_reported(sheet, row, result.sampled, &result.reported, error));
    TRY(copy_label(sheet, row, sheet->columns.product, result.product, error));
    TRY(copy_label(sheet, row, sheet->columns.id, result.sample_id, error));
    if (!result.specimen_count && !result.unclear[0]) {
        sheet->counts.without_value++;
    } else if (result.reported == NO_TIME) {
        sheet->counts.without_report++;
    } else if (result.reported < result.sampled) {
        sheet->counts.reported_early++;
        note_loss(sheet, row, "a time of reporting before the time of sampling");
    } else {
        sheet->wordy += !result.specimen_count;
        PUSH(sheet->results, result);
    }
    return OK;
}

static Status read_rows(Sheet *sheet, size_t monitor, Error *error) {
    for (;;) {
        const Row *row = NULL;
        TRY(rows_next(sheet->rows, &row, error));
        if (!row)
            break;
        if (sheet->watched && rows_cut_short(sheet->rows)) {
            note_loss(sheet, row, "too few cells and no line end, as if it were still being written");
        } else if (passes_filters(sheet, row)) {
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

static Status check_words(const Sheet *sheet, Error *error) {
    const LabResult *example = sheet->results.items;
    if (sheet->wordy <= MAX(MOST_WORDS_TO_HOLD, sheet->results.count / 2))
        return OK;
    while (example->specimen_count)
        example++;
    return refuse(
        error,
        "%s: most of column '%.80s' is text, such as '%s', where numbers are needed. If that text means \"not "
        "tested\", say so with --missing TEXT or the monitor's lab: missing",
        rows_path(sheet->rows), rows_header(sheet->rows)->cells[sheet->columns.values[0]], example->unclear);
}

/* What the readings of one file have in common. */
typedef struct {
    const LabSheetRequest *request;
    Rows *rows;
    TableOptions options;      /* that `rows` was opened with */
    const MonitorConfig *last; /* whose keys are in those options */
    size_t *readers;           /* for each column, the monitor that takes all its rows, plus one */
    size_t found;              /* properties that it has columns for */
    LabResults results;
    LabSheetCounts counts;
} SheetFile;

static void file_release(SheetFile *file) {
    rows_destroy(file->rows);
    free(file->readers);
    free(file->results.items);
}

static TableOptions options_for(const LabSheetRequest *request, const LabConfig *lab) {
    static const char *const orders[] = {"", "dmy", "mdy", "ymd"};
    TableOptions options = request->options ? *request->options : (TableOptions){0};
    options.sheet = options.sheet ? options.sheet : lab->sheet;
    options.encoding = options.encoding ? options.encoding : lab->encoding;
    if (!options.decimal_mark && lab->decimal)
        options.decimal_mark = text_equal(lab->decimal, "comma") ? ',' : '.';
    if (!options.date_order && lab->dates)
        options.date_order = (DateOrder)text_find(lab->dates, orders, COUNT_OF(orders));
    if (!options.has_day_start) {
        options.has_day_start = lab->has_day_start;
        options.day_start = lab->day_start;
    }
    for (size_t i = 0; i < lab->missing.count; i++) {
        if (MAX(options.missing_count, options.missing_word_count) == MAX_MISSING_CODES)
            break;
        if (number_parse(lab->missing.items[i], &options.missing[options.missing_count]))
            options.missing_count++;
        else
            options.missing_words[options.missing_word_count++] = lab->missing.items[i];
    }
    return options;
}

static bool read_alike(const LabConfig *a, const LabConfig *b) {
    bool alike = text_equal(a->sheet, b->sheet) && text_equal(a->encoding, b->encoding) &&
                 text_equal(a->decimal, b->decimal) && text_equal(a->dates, b->dates) &&
                 a->has_day_start == b->has_day_start && a->day_start == b->day_start &&
                 a->missing.count == b->missing.count;
    for (size_t i = 0; alike && i < a->missing.count; i++)
        alike = text_equal(a->missing.items[i], b->missing.items[i]);
    return alike;
}

/* A workbook is unpacked once for all the properties on one sheet. */
static Status open_for(SheetFile *file, const MonitorConfig *monitor, Error *error) {
    if (file->last && read_alike(&file->last->lab, &monitor->lab)) {
        rows_rewind(file->rows);
        return OK;
    }
    rows_destroy(TAKE(file->rows));
    file->last = monitor;
    file->options = options_for(file->request, &monitor->lab);
    TRY(rows_open(file->request->path, &file->options, &file->rows, error));
    free(file->readers);
    file->readers = NEW(size_t, rows_header(file->rows)->count);
    return OK;
}

static bool has_columns_for(const Rows *rows, const MonitorConfig *monitor) {
    size_t columns[MAX_SPECIMENS + 1];
    const TextList *named = &monitor->lab.value_columns;
    for (size_t i = 0; i < named->count; i++)
        if (rows_find(rows, named->items[i]) != NONE)
            return true;
    return !named->count && lab_columns_usual_values(rows, monitor, true, columns);
}

static Status claim_columns(SheetFile *file, const Sheet *sheet, size_t monitor, Error *error) {
    for (size_t i = 0; i < sheet->columns.value_count && !sheet->mapping->only.count; i++) {
        const size_t column = sheet->columns.values[i], other = file->readers[column];
        if (other && other != monitor + 1)
            return refuse(error, "%s: column '%.80s' would be read for both %s and %s, so write MONITOR=FILE",
                          rows_path(file->rows), rows_header(file->rows)->cells[column],
                          file->request->config->monitors.items[other - 1].name, sheet->monitor->name);
        file->readers[column] = monitor + 1;
    }
    return OK;
}

static void add_counts(LabSheetCounts *sum, const LabSheetCounts *counts) {
    sum->read += counts->read;
    sum->used += counts->used;
    sum->filtered += counts->filtered;
    sum->without_time += counts->without_time;
    sum->without_value += counts->without_value;
    sum->without_report += counts->without_report;
    sum->reported_early += counts->reported_early;
    sum->loss_line = sum->loss ? sum->loss_line : counts->loss_line;
    sum->loss = sum->loss ? sum->loss : counts->loss;
}

static Status read_property(SheetFile *file, size_t index, Error *error) {
    const LabSheetRequest *request = file->request;
    const bool shared = request->monitors.count > 1;
    MonitorConfig monitor = request->config->monitors.items[index];
    if (request->watched && monitor.lab.reported_after < 0)
        monitor.lab.reported_after = NEVER;
    TRY(open_for(file, &request->config->monitors.items[index], error));
    if (shared && !has_columns_for(file->rows, &monitor)) {
        table_note(&file->options, "%s has no columns for %s", request->path, monitor.name);
        return OK;
    }
    file->found++;
    __attribute__((cleanup(sheet_release))) Sheet sheet = {file->rows, &monitor, &monitor.lab, request->watched,
                                                           .filter_columns = NEW(size_t, monitor.lab.only.count)};
    for (size_t i = 0; i < monitor.lab.only.count; i++)
        TRY(rows_require(sheet.rows, monitor.lab.only.items[i].column, &sheet.filter_columns[i], error));
    TRY(lab_columns_find(sheet.rows, &monitor, shared, &sheet.columns, error));
    TRY(claim_columns(file, &sheet, index, error));
    TRY(settle_numbers(&sheet, error));
    if (sheet.counts.read)
        TRY(read_rows(&sheet, index, error));
    TRY(check_words(&sheet, error));
    put_oldest_first(&sheet);
    for (size_t i = 0; i < sheet.results.count; i++)
        PUSH(file->results, sheet.results.items[i]);
    sheet.counts.used = sheet.results.count;
    add_counts(&file->counts, &sheet.counts);
    return OK;
}

static Status report_dropped(const SheetFile *file, Error *error) {
    const LabSheetCounts *counts = &file->counts;
    const char *path = file->request->path;
    const struct {
        size_t count;
        const char *reason;
    } dropped[] = {{counts->without_time, "no sampling time"},
                   {counts->used && file->found > 1 ? 0 : counts->without_value, "no number for a value"},
                   {counts->without_report, "no time of reporting, and no --reported-after to go by"},
                   {counts->reported_early, "a time of reporting before the time of sampling"},
                   {counts->used ? 0 : counts->filtered, "other values than the monitor's lab: only asks for"}};
    size_t commonest = 0;
    for (size_t i = 0; i < COUNT_OF(dropped); i++) {
        commonest = dropped[i].count > dropped[commonest].count ? i : commonest;
        if (dropped[i].count && counts->used)
            table_note(&file->options, "%s: left out %zu %s%s with %s", path, dropped[i].count,
                       file->found > 1 ? "result" : "row", dropped[i].count == 1 ? "" : "s", dropped[i].reason);
    }
    if (!counts->read)
        table_note(&file->options, "%s has a header but no rows", path);
    else if (!counts->used && !file->request->watched)
        return refuse(error, "%s: no result can be used, as the rows have %s", path, dropped[commonest].reason);
    return OK;
}

Status lab_sheet_read_all(const LabSheetRequest *request, LabResults *results, LabSheetCounts *counts, Error *error) {
    __attribute__((cleanup(file_release))) SheetFile file = {.request = request};
    for (size_t i = 0; i < request->monitors.count; i++)
        TRY(read_property(&file, request->monitors.items[i], error));
    if (!file.found) {
        const char *name = request->config->monitors.items[request->monitors.items[0]].short_name;
        return refuse(error,
                      "%s has no property's columns, such as %s or %s1, %s2: name them under lab: columns: value, or "
                      "write MONITOR=FILE for a sheet of one property",
                      request->path, name, name, name);
    }
    TRY(report_dropped(&file, error));
    for (size_t i = 0; i < file.results.count; i++)
        PUSH(*results, file.results.items[i]);
    lab_results_sort(results);
    if (counts)
        add_counts(counts, &file.counts);
    return OK;
}

Status lab_sheet_read(const char *path, const LabConfig *mapping, size_t monitor, const TableOptions *options,
                      LabResults *results, LabSheetCounts *counts, Error *error) {
    MonitorConfig only = {.short_name = "result", .lab = mapping ? *mapping : (LabConfig){.reported_after = -1}};
    const Config config = {.monitors = {&only, 1, 1}};
    AUTO_RESULTS read = {0};
    TRY(lab_sheet_read_all(&(LabSheetRequest){path, &config, {&(size_t){0}, 1, 1}, options, false}, &read, counts,
                           error));
    for (size_t i = 0; i < read.count; i++) {
        read.items[i].monitor = monitor;
        PUSH(*results, read.items[i]);
    }
    lab_results_sort(results);
    return OK;
}
