/* Which of a unit's points go into one formula. A value and its scale register mean something only as a pair, so such
 * points must be read at one moment. */
#pragma once

#include "drivers/modbus/point.h"

typedef struct {
    uint32_t point;
    bool declared_steady; /* by the config, or by being an exponent */
} Operand;

/* The polled tags behind one `expr` that are on one unit. There are at least two. */
typedef struct {
    char *name;
    Operand *operands; /* in the order of the points */
    size_t count;
} FormulaGroup;

typedef ARRAY(FormulaGroup) FormulaGroups;

/* `points` are one link's, sorted by unit. Free the result's `items`; the rest is in `memory`. */
FormulaGroups formula_groups_find(const Config *config, const Point *points, size_t count, Arena *memory);

bool formula_groups_equal(const FormulaGroups *a, const FormulaGroups *b);
