#include "daemon/cli/init/sheet_columns.h"

#include <math.h>

#include "drivers/table/time_columns.h"
#include "rows/cell.h"
#include "rows/names.h"

enum { MOST_COLUMNS = 1000, MOST_CELLS = 2000000 };

#define WORDS_FOR_NUMBER "id|no|nr|num|number|nummer|code|name"
#define WORDS_FOR_SAMPLE "sample|board|panel|lab|probe|proben|probennummer|platte|próbka|próbki"

static void describe(SheetColumn *column, size_t rows) {
    AUTO(NameIndex) seen = name_index_create();
    double last = -INFINITY;
    column->whole = column->rising = true;
    for (size_t i = 0; i < rows; i++) {
        const Cell cell = cell_read_measure(column->cells[i]);
        column->numbers[i] = cell_is_number(cell) ? cell.value : NAN;
        if (cell.form == CELL_EMPTY || cell.form == CELL_NO_VALUE)
            continue;
        column->filled++;
        column->distinct += name_index_find(seen, column->cells[i]) == NONE;
        name_index_set(seen, column->cells[i], i);
        if (!cell_is_number(cell))
            continue;
        column->number_count++;
        column->whole &= cell.form == CELL_WHOLE;
        column->rising &= cell.value >= last;
        last = cell.value;
    }
}

/* The first rows of a huge sheet are enough to guess by. */
static Status read_cells(Draft *draft, Rows *rows, LabTable *table, Error *error) {
    Arena *arena = draft->arena;
    const Row *header = rows_header(rows), *row = NULL;
    size_t most = 0;
    do
        TRY(rows_next(rows, &row, error));
    while (row && ++most < MOST_CELLS / header->count);
    table->columns = arena_allocate(arena, table->column_count = header->count, sizeof(SheetColumn));
    for (size_t i = 0; i < header->count; i++) {
        const ColumnProfile *profile = rows_profile(rows, i);
        table->columns[i] = (SheetColumn){.heading = arena_text(arena, header->cells[i]),
                                          .label = heading_label(arena, header->cells[i]),
                                          .cells = arena_allocate(arena, most, sizeof(char *)),
                                          .numbers = arena_allocate(arena, most, sizeof(double)),
                                          .is_time = profile->looks > LOOKS_NUMBER,
                                          .is_clock = profile->looks == LOOKS_CLOCK,
                                          .has_clock = profile->looks == LOOKS_DATE_AND_CLOCK && !profile->midnights,
                                          .taken = draft_ignores(draft, header->cells[i]) || !*header->cells[i] ||
                                                   is_time_column(rows, i)};
    }
    for (rows_rewind(rows); most; most--) {
        TRY(rows_next(rows, &row, error));
        if (!row || rows_is_summary(rows, row))
            continue;
        for (size_t i = 0; i < header->count; i++)
            table->columns[i].cells[table->row_count] = arena_text(arena, row->cells[i]);
        table->row_count++;
    }
    for (size_t i = 0; i < header->count; i++)
        describe(&table->columns[i], table->row_count);
    return OK;
}

/* A date's column, with the time of day that stands beside it; or a time of day alone. */
static TextList take_time(Arena *arena, LabTable *table, SheetColumn *first) {
    TextList headings;
    ARENA_RESERVE(arena, headings, 2);
    PUSH(headings, first->heading);
    first->is_time = false;
    for (SheetColumn *next = first + 1; next < table->columns + table->column_count && !first->has_clock; next++) {
        if (next->is_time && next->is_clock != first->is_clock && !next->has_clock &&
            (next == first + 1 || !heading_has(next->heading, WORDS_FOR_REPORT))) {
            PUSH(headings, next->heading);
            next->is_time = false;
            break;
        }
        if (next->is_time)
            break;
    }
    return headings;
}

static void find_times(Arena *arena, LabTable *table) {
    ARENA_RESERVE(arena, table->reports, table->column_count);
    for (SheetColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!column->is_time)
            continue;
        const TextList headings = take_time(arena, table, column);
        if (heading_has(column->heading, WORDS_FOR_REPORT))
            PUSH(table->reports, headings);
        else if (!table->cut.count || heading_has(column->heading, "cut|sampled|sampling|entnahme|probenahme"))
            table->cut = headings;
    }
    if (!table->cut.count && table->reports.count && !is_one_of(table->reports.items[0].items[0], "reported")) {
        table->cut = *table->reports.items++;
        table->reports.count--;
    }
}

/* A time that the reader finds by itself, such as one in parts, or one that the options name. */
static void take_found_time(const Rows *rows, LabTable *table) {
    const TableOptions *options = rows_options(rows);
    TimeColumns found;
    Error ignored; /* reading the results gives the cause */
    if (time_columns_find(rows, NULL, &found, &ignored) != OK)
        return;
    for (size_t i = 0; i < table->column_count; i++)
        if (time_columns_include(&found, i)) {
            if (!table->columns[i].taken || options->time_column)
                table->cut.count = 0;
            table->columns[i].taken = true;
        }
}

static bool is_text(const SheetColumn *column) {
    return column->number_count * 2 < column->filled;
}

static bool names_product(Arena *arena, const SheetColumn *column) {
    return heading_has(column->heading, WORDS_FOR_PRODUCT "|type|typ") &&
           !*heading_without(arena, column->heading, WORDS_FOR_PRODUCT "|type|typ|board|panel|" WORDS_FOR_NUMBER);
}

static bool names_sample(Arena *arena, const SheetColumn *column) {
    return !*heading_without(arena, column->heading, WORDS_FOR_SAMPLE "|" WORDS_FOR_NUMBER) &&
           (is_text(column) || column->whole) && column->distinct > 1;
}

static bool names_test(Arena *arena, const SheetColumn *column) {
    return is_text(column) && column->distinct * 2 <= column->filled &&
           heading_has(column->heading, "test|property|parameter|analysis|characteristic|prüfung|merkmal|badanie") &&
           !*heading_without(arena, column->heading,
                             "test|property|parameter|analysis|characteristic|prüfung|merkmal|badanie|name|type");
}

static bool names_units(Arena *arena, const SheetColumn *column) {
    (void)arena;
    return is_one_of(column->heading, "unit|units|uom|einheit|jednostka");
}

/* The first that is well filled. */
static SheetColumn *take(Arena *arena, LabTable *table, bool (*fits)(Arena *, const SheetColumn *)) {
    for (SheetColumn *column = table->columns; column < table->columns + table->column_count; column++)
        if (!column->taken && column->filled * 2 > table->row_count && fits(arena, column)) {
            column->taken = true;
            return column;
        }
    return NULL;
}

Status lab_table_read(Draft *draft, const char *path, const TableOptions *options, LabTable *table, Error *error) {
    AUTO(Rows) rows = NULL;
    TRY(rows_open(path, options, &rows, error));
    if (rows_header(rows)->count > MOST_COLUMNS)
        return refuse(error, "%s: more than the limit of %d columns for a lab sheet", path, MOST_COLUMNS);
    *table = (LabTable){.path = arena_text(draft->arena, path)};
    TRY(read_cells(draft, rows, table, error));
    find_times(draft->arena, table);
    take_found_time(rows, table);
    table->test = take(draft->arena, table, names_test);
    table->units = take(draft->arena, table, names_units);
    table->product = take(draft->arena, table, names_product);
    table->id = take(draft->arena, table, names_sample);
    return OK;
}
