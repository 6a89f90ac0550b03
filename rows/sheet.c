#include <unistd.h>

#include "rows/records.h"
#include "rows/sheet_rows.h"

enum { MAX_SHEET_ROWS = 1 << 20, MAX_MERGES = 1 << 20, ROWS_OF_A_TABLE = 2 };

typedef struct {
    const Workbook *book;
    SheetRows rows; /* `rows.out` is NULL while a sheet is only examined */
    Merges merges;
    Cells cells;
    uint32_t row, next_row, next_column;
    size_t row_bytes, filled, numbers, table_rows, used_rows;
    bool is_table, in_phonetics;

    /* The cell that is open. */
    uint32_t column;
    char type[12];
    CellFormat format;
    bool has_formula;
    Letters value;
} Reader;

static void reader_release(Reader *reader) {
    sheet_rows_release(&reader->rows);
    cells_clear(&reader->cells);
    free(reader->cells.items);
    free(reader->merges.items);
    free(reader->value.items);
}

/* Reads "B12". Whatever is missing or too large comes out past the limits. */
static Position position_read(const char *text) {
    uint32_t column = 0;
    for (; *text >= 'A' && *text <= 'Z' && column <= MAX_COLUMNS; text++)
        column = column * 26 + (uint32_t)(*text - 'A' + 1);
    const unsigned long row = strtoul(text, NULL, 10);
    return (Position){(uint32_t)MIN(row, UINT32_MAX) - 1, column - 1};
}

static Status add_merge(Reader *reader, const char *range, Error *error) {
    const char *colon = strchr(range, ':');
    const Merge merge = {position_read(range), position_read(colon ? colon + 1 : range)};
    if (reader->merges.count == MAX_MERGES)
        return refuse(error, "more than the limit of %d merged cells", MAX_MERGES);
    if (merge.first.column <= merge.last.column && merge.last.column < MAX_COLUMNS)
        PUSH(reader->merges, merge);
    return OK;
}

static Status start_cell(Reader *reader, const char **attributes, Error *error) {
    const char *reference = xml_attribute(attributes, "r");
    const size_t style = strtoul(xml_attribute(attributes, "s"), NULL, 10);
    reader->column = *reference ? position_read(reference).column : reader->next_column;
    reader->next_column = reader->column + 1;
    *stpncpy(reader->type, xml_attribute(attributes, "t"), sizeof reader->type - 1) = '\0';
    reader->format = style < reader->book->formats.count ? reader->book->formats.items[style] : (CellFormat){0};
    reader->has_formula = false;
    reader->value.count = 0;
    return reader->column < MAX_COLUMNS ? OK : refuse(error, NOT_WHOLE);
}

static Status start_row(Reader *reader, const char *number, Error *error) {
    reader->row = *number ? position_read(number).row : reader->next_row;
    if (reader->row < reader->next_row || reader->row >= MAX_SHEET_ROWS)
        return refuse(error, "its rows are out of order, or more than the limit of %d", MAX_SHEET_ROWS);
    reader->next_row = reader->row + 1;
    reader->next_column = 0;
    reader->row_bytes = reader->filled = reader->numbers = 0;
    return OK;
}

static Status start_element(void *context, const char *name, const char **attributes, Error *error) {
    Reader *reader = context;
    if (text_equal(name, "c"))
        return start_cell(reader, attributes, error);
    if (text_equal(name, "row"))
        return start_row(reader, xml_attribute(attributes, "r"), error);
    reader->has_formula |= text_equal(name, "f");
    reader->in_phonetics |= text_equal(name, "rPh");
    return text_equal(name, "mergeCell") ? add_merge(reader, xml_attribute(attributes, "ref"), error) : OK;
}

static Status end_cell(Reader *reader, Error *error) {
    const Workbook *book = reader->book;
    PUSH(reader->value, '\0');
    const char *text = reader->value.items;
    const bool is_number = !reader->type[0] || text_equal(reader->type, "n");
    if (reader->rows.out && reader->has_formula && is_number &&
        (!*text || (book->never_calculated && text_equal(text, "0"))))
        return refuse(error,
                      "row %u, column %u has a formula but not its result: open the workbook in a spreadsheet program, "
                      "and save it again",
                      reader->row + 1, reader->column + 1);
    if (*text && text_equal(reader->type, "s")) {
        const size_t index = strtoul(text, NULL, 10);
        if (index >= book->string_starts.count)
            return refuse(error, NOT_WHOLE);
        text = book->strings.items + book->string_starts.items[index];
    }
    if (!*text)
        return OK;
    const ShortText number = is_number ? cell_format_apply(reader->format, text, book->from_1904) : (ShortText){""};
    reader->filled++;
    reader->numbers += strchr("-0123456789", *text) != NULL;
    reader->row_bytes += strlen(text);
    if (reader->rows.out)
        cells_set(&reader->cells, reader->column, text_copy(is_number ? number.text : text));
    return OK;
}

static Status end_element(void *context, const char *name, const char *text, Error *error) {
    Reader *reader = context;
    if (reader->row_bytes + reader->value.count > MAX_RECORD_BYTES)
        return refuse(error, "row %u is longer than the limit of 1 MB", reader->row + 1);
    if (text_equal(name, "v") || (text_equal(name, "t") && !reader->in_phonetics))
        letters_append(&reader->value, text);
    else if (text_equal(name, "c"))
        return end_cell(reader, error);
    reader->in_phonetics &= !text_equal(name, "rPh");
    if (!text_equal(name, "row"))
        return OK;
    reader->used_rows += reader->filled > 0;
    reader->table_rows += reader->filled > 1 && reader->numbers > 0;
    reader->is_table = reader->table_rows >= ROWS_OF_A_TABLE;
    return sheet_rows_add(&reader->rows, reader->row, &reader->cells, error);
}

Status sheet_examine(const Workbook *book, const char *part, SheetContent *content, Error *error) {
    __attribute__((cleanup(reader_release))) Reader reader = {.book = book};
    TRY(xml_part_read(book->archive, part, (XmlHandler){start_element, end_element, &reader, &reader.is_table}, error));
    *content = reader.is_table ? SHEET_TABLE : reader.used_rows ? SHEET_TEXT : SHEET_EMPTY;
    return OK;
}

static int compare_merges(const void *a, const void *b) {
    const uint32_t row_a = ((const Merge *)a)->first.row, row_b = ((const Merge *)b)->first.row;
    return (row_a > row_b) - (row_a < row_b);
}

/* A sheet lists its merged cells after its rows, so one that has any is read twice. */
Status sheet_write(const Workbook *book, const char *part, FILE *out, Error *error) {
    __attribute__((cleanup(reader_release))) Reader first = {.book = book, .rows.out = out};
    TRY(xml_part_read(book->archive, part, (XmlHandler){start_element, end_element, &first, NULL}, error));
    if (first.merges.count == 0)
        return OK;
    qsort(first.merges.items, first.merges.count, sizeof(Merge), compare_merges);
    __attribute__((cleanup(reader_release)))
    Reader second = {.book = book, .rows = {.out = out, .merges = first.merges}};
    first.merges.items = NULL;
    if (fseek(out, 0, SEEK_SET) != 0 || ftruncate(fileno(out), 0) != 0)
        return fail(error, "cannot write a temporary copy: %m");
    return xml_part_read(book->archive, part, (XmlHandler){start_element, end_element, &second, NULL}, error);
}
