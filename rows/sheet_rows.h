/* Writes a sheet's rows as lines with tabs, and gives merged cells the meaning that they have on the screen. */
#pragma once

#include "rows/workbook.h"

/* Rows and columns count from 0. */
typedef struct {
    uint32_t row, column;
} Position;

typedef struct {
    Position first, last;
} Merge;

typedef ARRAY(Merge) Merges;
typedef ARRAY(char *) Cells; /* NULL where empty */

/* `SheetRows rows = {.out = out};` */
typedef struct {
    FILE *out;
    Merges merges; /* in the order of their first rows */
    size_t next_merge, merges_above;
    Cells above;
    ARRAY(uint32_t) merged_until; /* for each column, the last row that repeats the cell above */
    uint32_t lines;
    uint64_t bytes;
} SheetRows;

/* Takes the cells, and leaves them empty. Rows come in rising order. */
Status sheet_rows_add(SheetRows *rows, uint32_t row, Cells *cells, Error *error);
void sheet_rows_release(SheetRows *rows);

/* Takes the text. */
void cells_set(Cells *cells, size_t column, char *text);
void cells_clear(Cells *cells);
