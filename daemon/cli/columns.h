/* A table for people, with each column as wide as its widest cell. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct Columns Columns;

/* `headings` are separated by '|'. One that starts with '>' is aligned to the right. */
Columns *columns_create(const char *headings);
void columns_destroy(Columns *columns);
DEFINE_AUTO(Columns, columns_destroy)

/* The next cell, row by row. Control characters become spaces, and NULL an empty cell. */
void columns_text(Columns *columns, const char *text);
void columns_format(Columns *columns, const char *format, ...) PRINTF_LIKE(2);

/* With `digits` significant digits; NaN is an empty cell. */
void columns_number(Columns *columns, double number, int digits);

/* "1 to 2", "min 1" or "max 2", from an object's "low" and "high". */
void columns_range(Columns *columns, const json_t *range, int digits);

/* An array of texts in one cell. */
void columns_list(Columns *columns, const json_t *texts, const char *separator);

/* Leaves out the columns that are empty in every row. */
void columns_print(const Columns *columns, FILE *stream);

/* The same as an HTML table. */
void columns_write_html(const Columns *columns, FILE *stream);
