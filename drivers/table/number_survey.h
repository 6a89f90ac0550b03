/* What a column's cells say as a whole: whether it holds numbers, what 1,234 means in it, and whether one of its values
 * looks like a code for "no value". */
#pragma once

#include <math.h>

#include "drivers/table/table.h"
#include "rows/cell.h"
#include "rows/rows.h"

typedef struct {
    double value, next; /* the extreme, and the nearest other value */
    size_t count;
} Extreme;

/* Empty when zeroed. */
typedef struct {
    size_t forms[CELL_FORM_COUNT];
    size_t numbers;
    double largest_sure; /* the size of the largest number that can be read in only one way */
    Extreme low, high;   /* `high` holds negated values */
    struct {
        double value;
        size_t line;
    } first_doubt[2]; /* with a point, and with a comma */
    size_t first_text_line, first_unit_line;
    size_t with_unit;              /* of the numbers */
    char unit[16], other_unit[16]; /* the first, and one that differs from it */
    char first_text[32];
} NumberSurvey;

typedef struct {
    bool point_groups, comma_groups; /* in 1.234 and in 1,234 */
    bool flags;                      /* "true" and "off" are numbers */
    bool units;                      /* so is "45 kW" */
} NumberStyle;

/* Returns what the text reads as. */
Cell survey_add(NumberSurvey *survey, const char *text, size_t line, const TableOptions *options);

/* COLUMN_NUMBER, COLUMN_TEXT or COLUMN_EMPTY. */
ColumnKind survey_kind(const NumberSurvey *survey);

/* Adds a number column's evidence on the decimal mark to that of its whole file. */
void survey_pool(NumberSurvey *file, const NumberSurvey *column);

Status survey_settle(const NumberSurvey *column, const NumberSurvey *file, const Rows *rows, const char *name,
                     NumberStyle *style, Error *error);

/* For a column that is used as numbers: refuses if most of it cannot be read, or if it is in several units. */
Status survey_check_losses(const NumberSurvey *survey, const Rows *rows, const char *name, Error *error);

/* Notes text among the numbers, and suspected codes for "no value". */
void survey_report(const NumberSurvey *survey, const Rows *rows, const char *name);

static inline double style_value(NumberStyle style, Cell cell) {
    if (cell.unit_at && !style.units)
        return NAN;
    if ((cell.form == CELL_POINT_OR_GROUP && style.point_groups) ||
        (cell.form == CELL_COMMA_OR_GROUP && style.comma_groups))
        return round(cell.value * 1000);
    return cell.form == CELL_FLAG && !style.flags ? NAN : cell.value;
}
