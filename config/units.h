/* What a config's `units` texts mean, as far as they are common ones. NULL or empty stands for "not stated". */
#pragma once

#include "base/linear.h"

/* From one unit into another, or LINEAR_UNKNOWN. Two spellings of one unit, and one that is not stated, give
 * LINEAR_SAME. */
Linear units_conversion(const char *from, const char *to);

static inline bool units_same(const char *a, const char *b) {
    return linear_is_same(units_conversion(a, b));
}

/* Units that are not known may be one unit in two spellings, so they do not count. */
static inline bool units_differ(const char *a, const char *b) {
    const Linear conversion = units_conversion(a, b);
    return linear_is_known(conversion) && !linear_is_same(conversion);
}

bool units_are_temperature(const char *units);
