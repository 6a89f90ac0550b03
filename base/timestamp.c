#include "base/timestamp.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

#include "base/memory.h"
#include "base/wall_clock.h"

#define LONGEST_DURATION (DAY * 365 * 200)

Status duration_parse(const char *text, Duration *duration, Error *error) {
    static const struct {
        const char *name;
        Duration length;
    } units[] = {{"ms", MILLISECOND}, {"s", SECOND},  {"min", MINUTE}, {"h", HOUR},
                 {"d", DAY},          {"w", 7 * DAY}, {"y", 365 * DAY}};
    double total = 0;
    const char *rest = text;
    bool understood = text_equal(text, "0");
    while (isdigit((unsigned char)*rest) && !text_equal(text, "0")) {
        char *end;
        const double amount = strtod(rest, &end);
        rest = end + strspn(end, " ");
        const size_t length = strspn(rest, "dhimnswy");
        size_t unit = 0;
        while (unit < COUNT_OF(units) &&
               (strlen(units[unit].name) != length || strncmp(rest, units[unit].name, length) != 0))
            unit++;
        if (unit == COUNT_OF(units))
            break;
        total += amount * (double)units[unit].length;
        rest += length + strspn(rest + length, " ");
        understood = !*rest;
    }
    if (!understood)
        return refuse(error, "'%.80s' is not a duration: write a number and ms, s, min, h, d, w or y, as in 30s", text);
    if (!(total <= (double)LONGEST_DURATION))
        return refuse(error, "'%.80s' is longer than 200 years", text);
    *duration = llround(total);
    return OK;
}

ShortText duration_text(Duration duration) {
    static const struct {
        Duration from, length;
        const char *name;
    } units[] = {{2 * DAY, DAY, "days"},
                 {2 * HOUR, HOUR, "h"},
                 {2 * MINUTE, MINUTE, "min"},
                 {SECOND, SECOND, "s"},
                 {0, MILLISECOND, "ms"}};
    size_t unit = 0;
    while (llabs(duration) < units[unit].from)
        unit++;
    ShortText out;
    snprintf(out.text, sizeof out.text, "%.30s %s",
             number_rounded((double)duration / (double)units[unit].length, 2).text, units[unit].name);
    return out;
}

const char *fraction_read(const char *digits, Duration *fraction) {
    *fraction = 0;
    for (Duration place = SECOND / 10; isdigit((unsigned char)*digits); place /= 10)
        *fraction += (*digits++ - '0') * place;
    return digits;
}

/* Reads "06:10" or "06:10:30.5" and returns what follows, or NULL. */
static const char *parse_time_of_day(const char *text, Duration *since_midnight) {
    struct tm fields = {0};
    const char *rest = strptime(text, "%H:%M", &fields);
    Duration fraction = 0;
    if (rest && *rest == ':' && (rest = strptime(rest, ":%S", &fields)) && (*rest == '.' || *rest == ',') &&
        isdigit((unsigned char)rest[1]))
        rest = fraction_read(rest + 1, &fraction);
    *since_midnight = fields.tm_hour * HOUR + fields.tm_min * MINUTE + fields.tm_sec * SECOND + fraction;
    return rest;
}

static Status from_local(const char *text, Time local, Time *time, Error *error) {
    Time readings[2];
    const size_t count = zone_readings(local, readings);
    if (count == 0)
        return refuse(error, "'%.80s' does not exist in local time: the clocks went forward then", text);
    if (count == 2)
        return refuse(error, "'%.80s' came twice when the clocks went back: write %s or %s", text,
                      time_iso(readings[0]).text, time_iso(readings[1]).text);
    *time = readings[0];
    return OK;
}

Status time_parse(const char *text, Time *time, Error *error) {
    struct tm date = {0}, zone = {0};
    Duration since_midnight = 0;
    const char *rest = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &date) : NULL;
    if (rest && (*rest == 'T' || *rest == ' '))
        rest = parse_time_of_day(rest + 1, &since_midnight);
    const bool has_offset = rest && *rest;
    if (has_offset)
        rest = strptime(rest, "%z", &zone);
    if (!rest || *rest)
        return refuse(error, "'%.80s' is not a time: write it as in 2027-01-04T06:10:00Z or 2027-01-04 06:10", text);
    const int day = date.tm_mday;
    const Time written = (Time)timegm(&date) * SECOND + since_midnight;
    if (date.tm_mday != day)
        return refuse(error, "'%.80s' names a day that its month does not have", text);
    if (!has_offset)
        return from_local(text, written, time, error);
    *time = written - zone.tm_gmtoff * SECOND;
    return OK;
}

Status time_parse_typed(const char *text, Time now, Time *time, Error *error) {
    Duration span = 0;
    if (text_equal(text, "now") || text[0] == '-') {
        if (text[0] == '-')
            TRY(duration_parse(text + 1, &span, error));
        *time = now - span;
        return OK;
    }
    const char *rest = parse_time_of_day(text, &span);
    if (!rest || *rest)
        return time_parse(text, time, error);
    const Time local_now = now + zone_offset(now);
    const Time today = time_floor(local_now, DAY) + span;
    Time readings[2];
    const bool has_passed = zone_readings(today, readings) ? readings[0] <= now : today <= local_now;
    return from_local(text, has_passed ? today : today - DAY, time, error);
}

static ShortText calendar_text(Time time, char separator) {
    const time_t seconds = (time_t)(time_floor(time, SECOND) / SECOND);
    struct tm fields = {0};
    gmtime_r(&seconds, &fields);
    ShortText out = {""};
    const size_t length = strftime(out.text, sizeof out.text, "%F %T", &fields);
    if (length)
        out.text[length - sizeof "00:00:00"] = separator;
    return out;
}

ShortText time_iso(Time time) {
    const int fraction = (int)(time - time_floor(time, SECOND));
    ShortText out = calendar_text(time, 'T');
    const size_t length = strlen(out.text), room = sizeof out.text - length;
    if (fraction == 0)
        memcpy(out.text + length, "Z", 2);
    else if (fraction % 1000 == 0)
        snprintf(out.text + length, room, ".%03dZ", fraction / 1000);
    else
        snprintf(out.text + length, room, ".%06dZ", fraction);
    return out;
}

ShortText time_local(Time time) {
    return calendar_text(time + zone_offset(time), ' ');
}
