/* A delimited text file or a workbook's sheet as rows of text cells, in bounded memory. It finds the delimiter and the
 * header, and passes over title rows, empty rows and repeats of the header. Messages start with "FILE:LINE: " or "FILE:
 * ". */
#pragma once

#include "base/error.h"
#include "rows/dates.h"
#include "rows/unpack.h"

typedef struct {
    const char *const *cells; /* one for each column: UTF-8, trimmed, never NULL */
    size_t count;
    size_t line; /* from 1 */
} Row;

/* What the first rows hold in a column. */
typedef enum {
    LOOKS_EMPTY,
    LOOKS_TEXT,
    LOOKS_NUMBER,
    LOOKS_DATE,
    LOOKS_CLOCK,
    LOOKS_DATE_AND_CLOCK,
    LOOKS_COUNT
} Looks;

typedef struct {
    Looks looks;
    double low, high; /* of its numbers */
    bool midnights;   /* none of its dates has a time of day other than 00:00 */
    bool falling;     /* its dates run backwards */
    bool dates_once;  /* the rows below a date leave it out */
    PeriodSign periods;
    size_t filled, distinct, repeats; /* cells; a repeat equals the one before */
    size_t half_days, zones;          /* cells such as PM, and such as CET or +01:00 */
    size_t hour_periods;              /* cells such as 6-7 */
} ColumnProfile;

typedef struct Rows Rows;

/* `options` may be NULL. A pipe, or "-" for standard input, works too. */
Status rows_open(const char *path, const TableOptions *options, Rows **rows, Error *error);
void rows_destroy(Rows *rows);
DEFINE_AUTO(Rows, rows_destroy)

const char *rows_path(const Rows *rows);
const Row *rows_header(const Rows *rows);
const ColumnProfile *rows_profile(const Rows *rows, size_t column);

/* The options that it was opened with, and the delimiter that it found. */
const TableOptions *rows_options(const Rows *rows);

Origin rows_origin(const Rows *rows);

/* The column with this name, or NONE. See column_find(). */
size_t rows_find(const Rows *rows, const char *name);

/* The same, or a message that lists the columns. */
Status rows_require(const Rows *rows, const char *name, size_t *column, Error *error);

/* The columns of a list such as "A,B", unless one column has that very name. */
Status rows_require_list(const Rows *rows, const char *list, size_t *columns, size_t most, size_t *count, Error *error);

/* Whether the row's first cell calls it a total. Under a column of names, only the plainest words count: a product may
 * well be called Max. */
bool rows_is_summary(const Rows *rows, const Row *row);

/* `*row` is NULL after the last, and valid until the next call. */
Status rows_next(Rows *rows, const Row **row, Error *error);

/* Whether the last row given is the only short one, and has no line end: as in a file that was still being written. */
bool rows_cut_short(const Rows *rows);

/* Goes back to the first row after the header. */
void rows_rewind(Rows *rows);
