#include "rows/time_pattern.h"

enum { LONGEST_PATTERN = 120 };

/* The first conversion that is one of the letters, or the pattern's end. */
static const char *find_conversion(const char *pattern, const char *letters) {
    for (; *pattern; pattern++)
        if (pattern[0] == '%' && pattern[1] && strchr(letters, *++pattern))
            return pattern - 1;
    return pattern;
}

static bool has(const char *pattern, const char *letters) {
    return *find_conversion(pattern, letters) != '\0';
}

Status time_pattern_check(const char *pattern, Error *error) {
    if (strlen(pattern) >= LONGEST_PATTERN)
        return refuse(error, "--time-format is longer than the limit of %d bytes", LONGEST_PATTERN - 1);
    if (!has(pattern, "YyFDcxs") || !has(pattern, "mbBhjFDcxs") || !has(pattern, "dejFDcxs"))
        return refuse(error, "--time-format needs a year, a month and a day, as in '%%d %%m %%Y %%H:%%M'");
    if (has(pattern, "Il") != has(pattern, "p"))
        return refuse(error, "--time-format needs %%I and %%p together, or %%H for a 24-hour clock");
    return OK;
}

static const char *take_zone(const char *text, WrittenTime *time) {
    ShortText zone;
    const int length = snprintf(zone.text, sizeof zone.text, "%.*s", (int)MIN(strcspn(text, " )]"), 20), text);
    return length && offset_read(zone.text, time) ? text + length : NULL;
}

/* strptime() applies %p only to an hour that the same call has read. */
static const char *take_half_day(const char *text, bool *afternoon) {
    *afternoon = strncasecmp(text, "PM", 2) == 0;
    return *afternoon || strncasecmp(text, "AM", 2) == 0 ? text + 2 : NULL;
}

bool time_pattern_read(const char *pattern, const char *text, WrittenTime *time) {
    struct tm fields = {0};
    WrittenTime read = {.has_clock = has(pattern, "HkIlRTrcXs"), .has_offset = has(pattern, "zs")};
    bool afternoon = false;
    for (const char *at = pattern; text && *at;) {
        const char *special = find_conversion(at, "fZp");
        char piece[LONGEST_PATTERN];
        snprintf(piece, sizeof piece, "%.*s", (int)(special - at), at);
        text = strptime(text, piece, &fields);
        if (text && *special)
            text = special[1] == 'f'   ? fraction_read(text, &read.clock)
                   : special[1] == 'p' ? take_half_day(text, &afternoon)
                                       : take_zone(text, &read);
        at = *special ? special + 2 : special;
    }
    read.offset = has(pattern, "zs") ? fields.tm_gmtoff * SECOND : read.offset;
    read.clock += (fields.tm_hour + (afternoon ? 12 : 0)) * HOUR + fields.tm_min * MINUTE + fields.tm_sec * SECOND;
    fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
    if (!text || *text || !midnight_of(fields, &read.date))
        return false;
    *time = read;
    return true;
}
