/* One cell's text as a number, however it is spelt. */
#pragma once

#include <stdbool.h>

typedef enum {
    CELL_EMPTY,
    CELL_TEXT,
    CELL_NO_VALUE,       /* "n/a", "NaN", "#DIV/0!", "Bad" */
    CELL_FLAG,           /* "true" or "off", as 1 or 0 */
    CELL_WHOLE,          /* a number that shows no decimal mark */
    CELL_POINT,          /* 1.5 or 1,234,567: the decimal mark is a point */
    CELL_COMMA,          /* 1,5 or 1.234.567 */
    CELL_POINT_OR_GROUP, /* 1.234, whose `value` takes the mark for a decimal one */
    CELL_COMMA_OR_GROUP, /* 1,234 */
    CELL_FORM_COUNT
} CellForm;

typedef struct {
    double value; /* NaN unless it is a number or a flag */
    CellForm form;
    unsigned unit_at; /* where the unit starts in a text such as "45 kW"; 0 if it has none */
} Cell;

Cell cell_read(const char *text);

/* The same, but a number may have a unit after it. */
Cell cell_read_measure(const char *text);

static inline bool cell_is_number(Cell cell) {
    return cell.form >= CELL_WHOLE;
}
