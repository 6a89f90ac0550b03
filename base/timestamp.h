/* Time as microseconds since 1970 in UTC, and its spellings. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

typedef int64_t Time;
typedef int64_t Duration;

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Earlier and later than any real time, with room left for arithmetic. NO_TIME also stands for "unknown". */
#define NO_TIME (INT64_MIN / 4)
#define NEVER (INT64_MAX / 4)

static inline double duration_seconds(Duration duration) {
    return (double)duration / (double)SECOND;
}

static inline Duration duration_from_seconds(double seconds) {
    return (Duration)(seconds * (double)SECOND + (seconds < 0 ? -0.5 : 0.5));
}

/* The latest multiple of `period` that is not after `time`. */
static inline Time time_floor(Time time, Duration period) {
    const Duration rest = time % period;
    return time - (rest < 0 ? rest + period : rest);
}

/* "500ms", "1.5h", "1h30min". Units: ms, s, min, h, d, w, y. */
Status duration_parse(const char *text, Duration *duration, Error *error);

/* For people: "45 s", "3.5 h", "6 days". */
ShortText duration_text(Duration duration);

/* Reads the digits after the decimal mark of a second, and returns what follows them. */
const char *fraction_read(const char *digits, Duration *fraction);

/* ISO 8601, with "T" or a space, to the day or finer. Without an offset it is local time. */
Status time_parse(const char *text, Time *time, Error *error);

/* As people type it: ISO 8601, "06:10" (the latest past), "-3h" or "now". */
Status time_parse_typed(const char *text, Time now, Time *time, Error *error);

/* ISO 8601 in UTC, with a fraction only where there is one. */
ShortText time_iso(Time time);

/* For people: local time to the second. */
ShortText time_local(Time time);
