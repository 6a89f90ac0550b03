#include "rows/cell_format.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

#include "rows/cell.h"
#include "rows/dates.h"

enum { SERIAL_OF_10000 = 2958466 };

CellFormat cell_format_built_in(unsigned long id) {
    const bool clock = (id >= 18 && id <= 22) || (id >= 32 && id <= 35) || (id >= 45 && id <= 47);
    const bool date = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return (CellFormat){.date = (date && !clock) || id == 22, .clock = clock, .percent = id == 9 || id == 10};
}

CellFormat cell_format_parse(const char *code) {
    const size_t zeros = strspn(code, "0");
    CellFormat format = {.digits = code[zeros] || zeros > 15 ? 0 : (unsigned char)zeros};
    for (const char *at = code; *at && *at != ';'; at += *at != '\0') {
        const int letter = tolower((unsigned char)*at);
        if (letter == '"' || letter == '[')
            at = strchrnul(at + 1, letter == '"' ? '"' : ']');
        else if (strchr("\\_*", letter))
            at++;
        format.date |= letter == 'y' || letter == 'd';
        format.clock |= letter == 'h' || letter == 's' || letter == ':';
        format.percent |= letter == '%';
    }
    /* A unit that was typed into a number's format without quotes, or the German name of General. */
    if (!strchr(code, ':') && (strpbrk(code, "#") || code[0] == '0' || strcasecmp(code, "standard") == 0))
        format.date = format.clock = false;
    return format;
}

static ShortText time_text(CellFormat format, double serial, bool from_1904) {
    const int64_t day_ms = DAY / MILLISECOND, total = llround(serial * (double)day_ms), clock = total % day_ms;
    const bool dated = serial >= 366;
    const time_t midnight = (total / day_ms - SERIAL_OF_1970 + (from_1904 ? DAYS_TO_1904 : 0)) * (DAY / SECOND);
    ShortText shown = {""};
    struct tm fields;
    size_t length = dated ? strftime(shown.text, sizeof shown.text, "%F", gmtime_r(&midnight, &fields)) : 0;
    if (dated && !clock && !format.clock)
        return shown;
    const int hours = total == day_ms ? 24 : (int)(clock / 3600000);
    length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "%s%02d:%02d:%02d", dated ? " " : "",
                               hours, (int)(clock / 60000 % 60), (int)(clock / 1000 % 60));
    if (clock % 1000)
        snprintf(shown.text + length, sizeof shown.text - length, ".%03d", (int)(clock % 1000));
    return shown;
}

ShortText cell_format_apply(CellFormat format, const char *stored, bool from_1904) {
    const Cell cell = cell_read(stored);
    ShortText shown;
    if (cell_is_number(cell) && (format.date || format.clock) && cell.value >= 0 && cell.value < SERIAL_OF_10000 &&
        (format.clock || cell.value >= 366))
        return time_text(format, cell.value, from_1904);
    if (cell_is_number(cell) && format.percent)
        snprintf(shown.text, sizeof shown.text, "%.15g", cell.value * 100);
    else if (cell.form == CELL_WHOLE && format.digits > 1)
        snprintf(shown.text, sizeof shown.text, "%0*.0f", format.digits, cell.value);
    else if (cell.form == CELL_POINT && strlen(stored) > 16)
        shown = number_text(cell.value);
    else
        *stpncpy(shown.text, stored, sizeof shown.text - 2) = '\0';
    /* With a fourth decimal, 1.234 cannot be taken for a thousand. */
    if (cell_read(shown.text).form == CELL_POINT_OR_GROUP)
        memcpy(shown.text + strlen(shown.text), "0", 2);
    return shown;
}
