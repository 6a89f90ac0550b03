#include "drivers/sample.h"

static const char *const names[QUALITY_COUNT] = {"good",      "missing", "stale",   "no_link",      "timeout",
                                                 "bad_reply", "refused", "invalid", "out_of_range", "frozen"};

const char *quality_name(Quality quality) {
    return names[quality < QUALITY_COUNT ? quality : QUALITY_INVALID];
}

Quality quality_named(const char *name) {
    const size_t found = text_find(name, names, QUALITY_COUNT);
    return found < QUALITY_COUNT ? (Quality)found : QUALITY_INVALID;
}
