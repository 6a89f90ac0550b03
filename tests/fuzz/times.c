/* Any text, as a time, a duration or a number: what is accepted must be in range, and read back once printed. What
 * follows a NUL is a pattern for the time, a workbook's format for the number, or other units. */
#include <math.h>

#include "base/wall_clock.h"
#include "config/units.h"
#include "rows/cell.h"
#include "rows/cell_format.h"
#include "rows/time_pattern.h"

static void check_reads_back(Time time) {
    Time again = NO_TIME;
    Error error;
    time_local(time);
    if (time >= 0 && time < 1000 * 365 * DAY &&
        (time_parse(time_iso(time).text, &again, &error) != OK || again != time))
        abort();
}

static void check_written(WrittenTime time) {
    if (time.date < 0 || time.date % DAY != 0 || time.clock < 0 || time.clock > DAY)
        abort();
    check_reads_back(time.date + time.clock - time.offset);
}

static void check_pair(const char *text, const char *form) {
    WrittenTime written = {0};
    Error error;
    if (time_pattern_check(form, &error) == OK && time_pattern_read(form, text, &written))
        check_written(written);
    cell_read(cell_format_apply(cell_format_parse(form), text, strlen(form) % 2).text);
    if (units_same(text, form) != units_same(form, text))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AUTO_FREE char *text = memory_check(strndup((const char *)bytes, size));
    const size_t skipped = MIN(strlen(text) + 1, size);
    AUTO_FREE char *form = memory_check(strndup((const char *)bytes + skipped, size - skipped));
    Error error;
    Time time;
    Duration duration;
    WrittenTime written;
    if (zone_use("Europe/Warsaw", &error) != OK)
        abort();
    if (time_parse_typed(text, 20023 * DAY + 2 * HOUR, &time, &error) == OK)
        check_reads_back(time);
    if (duration_parse(text, &duration, &error) == OK && (duration < 0 || !duration_text(duration).text[0]))
        abort();
    for (DateOrder order = DATES_UNKNOWN; order <= DATES_YEAR_FIRST; order++) {
        written = (WrittenTime){0};
        const char *rest = date_read(text, order, true, &written.date);
        if (rest && clock_read_after_date(rest, &written))
            check_written(written);
    }
    if (numeric_time_read(text, &written))
        check_written(written);
    const Cell cell = cell_read(text);
    if (cell_is_number(cell) && (!isfinite(cell.value) || cell_read(number_text(cell.value).text).value != cell.value))
        abort();
    if (cell_read_measure(text).unit_at > strlen(text))
        abort();
    check_pair(text, form);
    return 0;
}
