#include "drivers/table/table.h"

#include "config/name_index.h"
#include "drivers/table/number_survey.h"
#include "drivers/table/time_order.h"
#include "rows/names.h"

#define MAX_TABLE_CELLS 200000000

enum { HAS_UNIT = 0x80 };

typedef struct {
    Table *table;
    Rows *rows;
    NumberSurvey *surveys;
    uint8_t **forms; /* a CellForm and HAS_UNIT beside each value, until the decimal mark is settled */
    bool *spelt_times;
    NameIndex *repeated; /* for each name, whether several columns have it */
    size_t capacity;
} Loader;

static void loader_release(Loader *loader) {
    for (size_t i = 0; loader->forms && i < rows_header(loader->rows)->count; i++)
        free(loader->forms[i]);
    free(loader->forms);
    free(loader->surveys);
    free(loader->spelt_times);
    name_index_destroy(loader->repeated);
    rows_destroy(loader->rows);
    table_destroy(loader->table);
}

void table_destroy(Table *table) {
    if (!table)
        return;
    for (size_t i = 0; i < table->column_count; i++) {
        free(table->columns[i].name);
        free(table->columns[i].values);
    }
    free(table->columns);
    free(table->lines);
    free(table->path);
    free(table);
}

static void make_room(Loader *loader) {
    Table *table = loader->table;
    loader->capacity = loader->capacity * 2 + 64;
    RESIZE(table->lines, loader->capacity);
    for (size_t i = 0; i < table->column_count; i++) {
        RESIZE(table->columns[i].values, loader->capacity);
        RESIZE(loader->forms[i], loader->capacity);
    }
}

static void start_table(Loader *loader) {
    const Row *header = rows_header(loader->rows);
    Table *table = loader->table = NEW(Table, 1);
    table->path = text_copy(rows_path(loader->rows));
    table->column_count = header->count;
    table->columns = NEW(Column, header->count);
    loader->surveys = NEW(NumberSurvey, header->count);
    loader->forms = NEW(uint8_t *, header->count);
    loader->repeated = name_index_create();
    loader->spelt_times = NEW(bool, header->count);
    for (size_t i = 0; i < header->count; i++) {
        table->columns[i].name = *header->cells[i] ? text_copy(header->cells[i]) : text_format("column %zu", i + 1);
        const char *name = table->columns[i].name;
        name_index_set(loader->repeated, name, name_index_find(loader->repeated, name) != NONE);
        loader->spelt_times[i] = rows_profile(loader->rows, i)->looks > LOOKS_NUMBER;
    }
    make_room(loader);
}

static Status load_cells(Loader *loader, Error *error) {
    Table *table = loader->table;
    for (;;) {
        const Row *row = NULL;
        TRY(rows_next(loader->rows, &row, error));
        if (!row)
            return OK;
        if (rows_is_summary(loader->rows, row)) {
            table_note(rows_options(loader->rows), "%s:%zu: a row of totals is left out", table->path, row->line);
            continue;
        }
        if (table->row_count * row->count >= MAX_TABLE_CELLS)
            return refuse(error, "%s: more than the limit of %d million cells", table->path, MAX_TABLE_CELLS / 1000000);
        if (table->row_count == loader->capacity)
            make_room(loader);
        for (size_t i = 0; i < row->count; i++) {
            const Cell cell = loader->spelt_times[i] ? (Cell){NAN, CELL_TEXT, 0}
                                                     : survey_add(&loader->surveys[i], row->cells[i], row->line,
                                                                  rows_options(loader->rows));
            table->columns[i].values[table->row_count] = cell.value;
            loader->forms[i][table->row_count] = (uint8_t)(cell.form | (cell.unit_at ? HAS_UNIT : 0));
        }
        table->lines[table->row_count++] = row->line;
    }
}

/* 1 if the values rise strictly, -1 if they fall strictly, else 0. */
static int direction_of(const double *values, size_t count) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < count; i++) {
        rises += values[i] > values[i - 1];
        falls += values[i] < values[i - 1];
    }
    return count < 2 ? 0 : (rises == count - 1) - (falls == count - 1);
}

static ColumnKind kind_of(const Loader *loader, size_t index) {
    const char *name = rows_header(loader->rows)->cells[index];
    const NumberSurvey *survey = &loader->surveys[index];
    const size_t count = loader->table->row_count;
    /* A "time" that goes up and down is a setting, such as the time in a press. */
    if (is_time_column(loader->rows, index) ||
        (is_time_name(name) && direction_of(loader->table->columns[index].values, count) != 0))
        return COLUMN_TIME;
    if (index == 0 && is_one_of(name, "|unnamed0") && survey->forms[CELL_WHOLE] == count)
        return COLUMN_INDEX;
    return survey_kind(survey);
}

static Status settle_column(Loader *loader, size_t index, const NumberSurvey *file, Error *error) {
    Column *column = &loader->table->columns[index];
    NumberStyle style = {0};
    column->kind = kind_of(loader, index);
    if (column->kind == COLUMN_NUMBER) {
        size_t same = NONE;
        if (name_index_find(loader->repeated, column->name))
            TRY(table_require(loader->table, column->name, &same, error));
        TRY(survey_settle(&loader->surveys[index], file, loader->rows, column->name, &style, error));
        TRY(survey_check_losses(&loader->surveys[index], loader->rows, column->name, error));
        survey_report(&loader->surveys[index], loader->rows, column->name);
    }
    for (size_t row = 0; row < loader->table->row_count; row++) {
        const unsigned form = loader->forms[index][row];
        const double value = style_value(style, (Cell){column->values[row], form % HAS_UNIT, form / HAS_UNIT});
        column->values[row] = is_missing_code(rows_options(loader->rows), value) ? NAN : value;
        column->missing += isnan(column->values[row]) != 0;
    }
    return OK;
}

/* The values do not depend on the times, so times that cannot be read are no reason to refuse the table. */
static bool runs_backwards(Rows *rows) {
    TimeReader reader;
    TimeOrder order = {0};
    Error ignored;
    const Row *row = NULL;
    Stamp stamp;
    if (time_reader_find(rows, NULL, &reader, &ignored) != OK)
        return false;
    if (reader.order == DATES_UNKNOWN)
        reader.order = DATES_DAY_FIRST;
    size_t rises = 0, falls = 0;
    while (rises + falls < 1000 && rows_next(rows, &row, &ignored) == OK && row) {
        if (time_reader_read(&reader, row, &stamp, &ignored) != OK || stamp.count == 0)
            continue;
        rises += order.count && stamp.readings[0] > order.last;
        falls += order.count && stamp.readings[0] < order.last;
        time_order_add(&order, stamp.readings[0]);
    }
    return falls > 9 * rises;
}

Status table_read(const char *path, const TableOptions *options, Table **table, Error *error) {
    __attribute__((cleanup(loader_release))) Loader loader = {0};
    TRY(rows_open(path, options, &loader.rows, error));
    start_table(&loader);
    TRY(load_cells(&loader, error));
    NumberSurvey file = {0};
    for (size_t i = 0; i < loader.table->column_count; i++)
        survey_pool(&file, &loader.surveys[i]);
    for (size_t i = 0; i < loader.table->column_count; i++)
        TRY(settle_column(&loader, i, &file, error));
    loader.table->newest_first = runs_backwards(loader.rows);
    *table = TAKE(loader.table);
    return OK;
}

static const char **names_of(const Table *table) {
    const char **names = NEW(const char *, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = table->columns[i].name;
    return names;
}

size_t table_find(const Table *table, const char *name) {
    AUTO_FREE const char **names = names_of(table);
    return column_find(name, names, table->column_count);
}

Status table_require(const Table *table, const char *name, size_t *column, Error *error) {
    AUTO_FREE const char **names = names_of(table);
    return column_require(table->path, name, names, table->column_count, column, error);
}
