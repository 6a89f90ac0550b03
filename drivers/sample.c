#include "drivers/sample.h"

#include <math.h>

#include "base/memory.h"

static const char *const names[QUALITY_COUNT] = {"good",      "missing", "stale",   "no_link",      "timeout",
                                                 "bad_reply", "refused", "invalid", "out_of_range", "frozen"};

const char *quality_name(Quality quality) {
    return names[quality < QUALITY_COUNT ? quality : QUALITY_INVALID];
}

Quality quality_named(const char *name) {
    const size_t found = text_find(name, names, QUALITY_COUNT);
    return found < QUALITY_COUNT ? (Quality)found : QUALITY_INVALID;
}

bool is_fault_code(double value) {
    static const double codes[] = {-99,     -200,   -999,   -999.25,   -999.9,    -9999,     -99999,
                                   -999999, -32767, -32768, 9999,      99999,     32767,     3276.7,
                                   6553.5,  65535,  999999, INT32_MIN, INT32_MAX, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (value == codes[i])
            return true;
    return fabs(value) >= 1e30;
}
