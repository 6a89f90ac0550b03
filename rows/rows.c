#include "rows/rows.h"

#include "rows/heading.h"
#include "rows/names.h"
#include "rows/profile.h"

struct Rows {
    char *path;
    TableOptions options;
    Records *records;
    Heading heading;
    Row row;
    const char **padded;
    size_t first_short_line, first_remark_line, first_margin_line;
    size_t typed_column; /* a column of times or numbers, where a name shows that the row is a header; may be NONE */
    bool noted, was_cut_short;
};

Status rows_open(const char *path, const TableOptions *options, Rows **rows, Error *error) {
    AUTO(Rows) opened = NEW(Rows, 1);
    opened->path = text_copy(path);
    opened->options = options ? *options : (TableOptions){0};
    TRY(records_open(opened->path, &opened->options, &opened->records, error));
    TRY(heading_find(opened->records, path, &opened->options, &opened->heading, error));
    opened->options.delimiter = opened->heading.delimiter;
    opened->padded = NEW(const char *, opened->heading.header.count);
    opened->typed_column = NONE;
    for (size_t i = opened->heading.header.count; i-- > 0;) {
        const Looks looks = rows_profile(opened, i)->looks;
        if (looks > LOOKS_NUMBER ||
            (looks == LOOKS_NUMBER &&
             (opened->typed_column == NONE || rows_profile(opened, opened->typed_column)->looks == looks)))
            opened->typed_column = i;
    }
    rows_rewind(opened);
    *rows = TAKE(opened);
    return OK;
}

void rows_destroy(Rows *rows) {
    if (!rows)
        return;
    records_destroy(rows->records);
    heading_release(&rows->heading);
    free(rows->padded);
    free(rows->path);
    free(rows);
}

const char *rows_path(const Rows *rows) {
    return rows->path;
}

const Row *rows_header(const Rows *rows) {
    return &rows->heading.header;
}

const ColumnProfile *rows_profile(const Rows *rows, size_t column) {
    return &rows->heading.profiles[column];
}

const TableOptions *rows_options(const Rows *rows) {
    return &rows->options;
}

Origin rows_origin(const Rows *rows) {
    return records_origin(rows->records);
}

size_t rows_find(const Rows *rows, const char *name) {
    return column_find(name, rows->heading.header.cells, rows->heading.header.count);
}

Status rows_require(const Rows *rows, const char *name, size_t *column, Error *error) {
    return column_require(rows->path, name, rows->heading.header.cells, rows->heading.header.count, column, error);
}

Status rows_require_list(const Rows *rows, const char *list, size_t *columns, size_t most, size_t *count,
                         Error *error) {
    *count = 1;
    if (!strchr(list, ',') || rows_find(rows, list) != NONE)
        return rows_require(rows, list, columns, error);
    AUTO_FREE char *names = text_copy(list);
    char *rest = names;
    for (*count = 0; rest; ++*count) {
        if (*count == most)
            return refuse(error, "'%.80s' lists more than the limit of %zu columns", list, most);
        TRY(rows_require(rows, strsep(&rest, ","), &columns[*count], error));
    }
    return OK;
}

bool rows_is_summary(const Rows *rows, const Row *row) {
    size_t first = 0;
    while (first + 1 < row->count && !*row->cells[first])
        first++;
    const char *label = row->cells[first];
    if (!*label || strchr("-0123456789", *label))
        return false;
    return is_one_of(label, "total|totals|grandtotal|subtotal|sum|summe|gesamt|suma|razem|average|合计|总计") ||
           (rows_profile(rows, first)->looks >= LOOKS_NUMBER &&
            is_one_of(label, "mean|avg|median|min|max|minimum|maximum|std|stdev|count|mittelwert"));
}

bool rows_cut_short(const Rows *rows) {
    return rows->row.line == rows->first_short_line && records_lack_line_end(rows->records);
}

void rows_rewind(Rows *rows) {
    records_restart(rows->records, rows->options.delimiter);
}

static bool repeats_header(const Row *header, const Row *record) {
    for (size_t i = 0; i < header->count; i++)
        if (i == record->count || strcmp(header->cells[i], record->cells[i]) != 0)
            return false;
    return true;
}

/* Two exports in one file: the rows below would be read under the names of the first. */
static bool changes_header(const Rows *rows, const Row *record) {
    const Row *header = &rows->heading.header;
    const char *typed_column = rows->typed_column < record->count ? record->cells[rows->typed_column] : "0";
    if ((*typed_column >= '-' && *typed_column <= '9') || !*typed_column)
        return false;
    bool other_name = false;
    for (size_t i = 0; i < record->count; i++) {
        const char *text = record->cells[i];
        if (looks_like_value(text))
            return false;
        other_name |=
            *text && !looks_like_unit(text) && !(i < header->count && column_names_match(text, header->cells[i]));
    }
    return other_name && column_find(header->cells[rows->typed_column], record->cells, record->count) != NONE;
}

/* A line of text with no delimiter in it: a comment, a page's title or a footer. */
static bool is_remark(const Rows *rows, const Row *record) {
    if (record->count > 1)
        return false;
    const char *text = record->cells[0];
    if (strncmp(text, "# ", 2) == 0 || strncmp(text, "```", 3) == 0)
        return true;
    return rows->heading.header.count > 1 && rows_profile(rows, 0)->looks >= LOOKS_NUMBER && !looks_like_value(text) &&
           (rows_origin(rows) != ORIGIN_TEXT || !strpbrk(text, ",;\t|"));
}

/* A quote that was left open runs on to the next one, and takes whole rows with it. */
static bool swallows_rows(const char *cell, char delimiter, size_t width) {
    size_t breaks = 0, delimiters = 0;
    for (; *cell; cell++) {
        breaks += *cell == '\n' || (*cell == '\r' && cell[1] != '\n');
        delimiters += *cell == delimiter;
    }
    return breaks > 0 && delimiters >= breaks * MAX(width - 1, 1);
}

static Status check_shape(Rows *rows, const Row *record, Error *error) {
    const Row *header = &rows->heading.header;
    const char delimiter = rows->options.delimiter;
    if (changes_header(rows, record))
        return refuse(error, "%s:%zu: a header with other columns than that on line %zu: make two files of it",
                      rows->path, record->line, header->line);
    /* A workbook's cells cannot slip into other columns. */
    if (rows_origin(rows) != ORIGIN_TEXT) {
        if (record->count > header->count && !rows->first_margin_line)
            rows->first_margin_line = record->line;
        return OK;
    }
    for (size_t i = header->count; i < record->count; i++)
        if (*record->cells[i])
            return refuse(error,
                          "%s:%zu: the row has %zu cells, but the header on line %zu has %zu: a cell that holds '%c' "
                          "needs quotes (--delimiter and --header-line correct a wrong guess)",
                          rows->path, record->line, record->count, header->line, header->count, delimiter);
    for (size_t i = 0; records_span_lines(rows->records) && i < record->count; i++)
        if (swallows_rows(record->cells[i], delimiter, header->count))
            return refuse(error, "%s:%zu: a quote opens here and is not closed in this row", rows->path, record->line);
    if (record->count == 1 && header->count > 1 && !looks_like_value(record->cells[0]) &&
        strpbrk(record->cells[0], ",;\t|"))
        return refuse(error, "%s:%zu: the row is not split by '%c', as the header is", rows->path, record->line,
                      delimiter);
    return OK;
}

static void pad_row(Rows *rows) {
    const size_t width = rows->heading.header.count;
    if (rows->row.count < width) {
        for (size_t i = 0; i < width; i++)
            rows->padded[i] = i < rows->row.count ? rows->row.cells[i] : "";
        rows->row.cells = rows->padded;
        if (!rows->first_short_line && rows_origin(rows) == ORIGIN_TEXT)
            rows->first_short_line = rows->row.line;
    }
    rows->row.count = width;
}

static void note_oddities(Rows *rows) {
    if (rows->first_short_line && !rows->noted && !rows->was_cut_short)
        table_note(&rows->options, "%s:%zu: where a row is shorter than the header, its last cells are taken as empty",
                   rows->path, rows->first_short_line);
    if (rows->first_remark_line && !rows->noted)
        table_note(&rows->options, "%s:%zu: lines of plain text, such as this one, are skipped", rows->path,
                   rows->first_remark_line);
    if (rows->first_margin_line && !rows->noted)
        table_note(&rows->options, "%s:%zu: cells to the right of the header are left out", rows->path,
                   rows->first_margin_line);
    rows->noted = true;
}

Status rows_next(Rows *rows, const Row **row, Error *error) {
    for (Row *record = &rows->row;;) {
        TRY(records_next(rows->records, record, error));
        if (!record->count) {
            note_oddities(rows);
            *row = NULL;
            return OK;
        }
        if (record->line <= rows->heading.last_line || repeats_header(&rows->heading.header, record) ||
            is_annotation(record))
            continue;
        if (is_remark(rows, record)) {
            rows->first_remark_line = rows->first_remark_line ? rows->first_remark_line : record->line;
            continue;
        }
        TRY(check_shape(rows, record, error));
        pad_row(rows);
        rows->was_cut_short = rows_cut_short(rows);
        *row = record;
        return OK;
    }
}
