/* A whole table in memory, by columns. It has a row for each row of the file that is not empty, in the file's order. */
#pragma once

#include "base/error.h"
#include "rows/options.h"

typedef enum {
    COLUMN_NUMBER, /* any text among the numbers counts as missing */
    COLUMN_TIME,   /* dates or times of day, or numbers under a name such as "timestamp" */
    COLUMN_TEXT,
    COLUMN_EMPTY,
    COLUMN_INDEX, /* row numbers under no name, as pandas and R write them */
} ColumnKind;

typedef struct {
    char *name;
    ColumnKind kind;
    double *values; /* one for each row, whatever the kind; NaN where the cell is no number or a `missing` code */
    size_t missing; /* the NaNs among them */
} Column;

typedef struct {
    char *path;
    Column *columns;
    size_t column_count, row_count;
    size_t *lines;     /* where each row stands in the file */
    bool newest_first; /* its times run backwards, so whatever needs time order should start from the last row */
} Table;

/* `options` may be NULL. */
Status table_read(const char *path, const TableOptions *options, Table **table, Error *error);
void table_destroy(Table *table);
DEFINE_AUTO(Table, table_destroy)

/* The column with this name, whatever its letter case and stray spaces, or NONE. */
size_t table_find(const Table *table, const char *name);

/* The same, or a message that lists the columns. */
Status table_require(const Table *table, const char *name, size_t *column, Error *error);
