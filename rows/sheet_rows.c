#include "rows/sheet_rows.h"

#include "rows/cell.h"

enum { HEADING_ROWS = 100, MAX_TITLED_COLUMNS = 1000 };

void cells_set(Cells *cells, size_t column, char *text) {
    while (cells->count <= column)
        PUSH(*cells, NULL);
    free(cells->items[column]);
    cells->items[column] = text;
}

void cells_clear(Cells *cells) {
    for (size_t i = 0; i < cells->count; i++)
        free(cells->items[i]);
    cells->count = 0;
}

void sheet_rows_release(SheetRows *rows) {
    cells_clear(&rows->above);
    free(rows->above.items);
    free(rows->merges.items);
    free(rows->merged_until.items);
}

static const char *cell_at(const Cells *cells, size_t column) {
    return column < cells->count ? cells->items[column] : NULL;
}

/* Whether the cells below a merged title are no names by themselves: they count 1, 2, 3, perhaps before a word such as
 * "mean", or one comes twice. */
static bool needs_title(const Cells *cells, Merge merge) {
    bool counts = true, words = true, repeated = false;
    for (size_t i = merge.first.column; i <= merge.last.column && (counts || words); i++) {
        const Cell cell = cell_read(cell_at(cells, i) ? cells->items[i] : "");
        counts &= cell.value == (double)(i - merge.first.column + 1) ||
                  (i > merge.first.column + 1 && cell.form == CELL_TEXT);
        words &= cell.form == CELL_TEXT;
        for (size_t k = 0; words && k < cells->count; k++)
            repeated |=
                (k < merge.first.column || k > merge.last.column) && text_equal(cells->items[k], cells->items[i]);
    }
    return counts || (words && repeated);
}

/* "IB" above 1, 2 and 3 makes "IB 1" to "IB 3". The two rows are then one header. */
static void join_titles(const SheetRows *rows, uint32_t row, Cells *cells) {
    Cells joined = {0};
    for (size_t at = rows->merges_above; at < rows->next_merge; at++) {
        const Merge merge = rows->merges.items[at];
        const char *title = cell_at(&rows->above, merge.first.column);
        if (merge.last.row + 1 != row || merge.first.column >= merge.last.column || !title ||
            cell_read(title).form != CELL_TEXT || !needs_title(cells, merge))
            continue;
        for (size_t i = merge.first.column; i <= merge.last.column; i++)
            cells_set(&joined, i, text_format("%.200s %s", title, cells->items[i]));
    }
    for (size_t i = 0; joined.count && i < MAX(cells->count, rows->above.count); i++)
        if (cell_at(&joined, i) || !cell_at(cells, i))
            cells_set(cells, i, text_copy(cell_at(cell_at(&joined, i) ? &joined : &rows->above, i)));
    cells_clear(&joined);
    free(joined.items);
}

/* A cell that is merged down, such as a day's date, stands in each of its rows. */
static void follow_merges(SheetRows *rows, uint32_t row, Cells *cells) {
    if (row < HEADING_ROWS && cells->count <= MAX_TITLED_COLUMNS &&
        rows->next_merge - rows->merges_above <= MAX_TITLED_COLUMNS)
        join_titles(rows, row, cells);
    for (size_t i = 0; i < MIN(rows->merged_until.count, rows->above.count); i++)
        if (row <= rows->merged_until.items[i])
            cells_set(cells, i, text_copy(rows->above.items[i]));
    rows->merges_above = rows->next_merge;
    for (; rows->next_merge < rows->merges.count; rows->next_merge++) {
        const Merge merge = rows->merges.items[rows->next_merge];
        if (merge.first.row > row)
            break;
        while (rows->merged_until.count <= merge.first.column)
            PUSH(rows->merged_until, 0);
        rows->merged_until.items[merge.first.column] = merge.first.row == row ? merge.last.row : 0;
    }
}

static void write_cell(const char *text, FILE *out) {
    if (!strchr(text, '"')) {
        fputs_unlocked(text, out);
        return;
    }
    fputc_unlocked('"', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*text, out);
    }
    fputc_unlocked('"', out);
}

Status sheet_rows_add(SheetRows *rows, uint32_t row, Cells *cells, Error *error) {
    if (cells->count == 0)
        return OK;
    if (rows->merges.count)
        follow_merges(rows, row, cells);
    for (; rows->lines < row; rows->lines++)
        fputc_unlocked('\n', rows->out);
    for (size_t i = 0; i < cells->count; i++) {
        const char *text = cells->items[i] ? cells->items[i] : "";
        write_cell(text, rows->out);
        fputc_unlocked(i + 1 < cells->count ? '\t' : '\n', rows->out);
        rows->bytes += strlen(text) + 1;
    }
    rows->lines++;
    const Cells spare = rows->above;
    rows->above = *cells;
    *cells = spare;
    cells_clear(cells);
    return rows->bytes > MAX_PART_BYTES ? refuse(error, "the sheet unpacks to more than the limit of 1 GB") : OK;
}
