#include "drivers/sample.h"

const char *quality_name(Quality quality) {
    static const char *const names[QUALITY_COUNT] = {"good",      "missing", "stale",   "no_link",      "timeout",
                                                     "bad_reply", "refused", "invalid", "out_of_range", "frozen"};
    return quality < QUALITY_COUNT ? names[quality] : "invalid";
}
