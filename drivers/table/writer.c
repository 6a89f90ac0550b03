#include "drivers/table/writer.h"

#include <csv.h>
#include <float.h>
#include <math.h>

static void put_cell(CsvWriter *writer, const char *text, size_t length) {
    if (writer->in_row)
        putc_unlocked(',', writer->stream);
    writer->in_row = true;
    fwrite_unlocked(text, 1, length, writer->stream);
}

static bool starts_formula(const char *text) {
    text += strspn(text, " \"");
    return *text && strchr("=+-@\t\r\n", *text);
}

/* A spreadsheet that splits at semicolons or tabs starts a cell after each, whatever our quotes say. */
static char *defused(const char *text) {
    char *safe = NEW(char, 2 * strlen(text) + 1), *end = safe;
    for (const char *at = text; *at; at++) {
        if ((at == text || strchr(";\t\r\n", at[-1])) && starts_formula(at) && !(at > text && *at == '\n'))
            *end++ = '\'';
        *end++ = *at;
    }
    return safe;
}

void writer_text(CsvWriter *writer, const char *text) {
    text = text ? text : "";
    if (!starts_formula(text) && !strpbrk(text, ",;\"\t\r\n")) {
        put_cell(writer, text, strlen(text));
        return;
    }
    AUTO_FREE char *safe = defused(text);
    put_cell(writer, "", 0);
    csv_fwrite(writer->stream, safe, strlen(safe));
}

/* Writes digits / 10^decimals. printf would take most of an export's time. */
static void put_decimal(CsvWriter *writer, int64_t digits, int decimals) {
    char text[32], *start = text + sizeof text;
    uint64_t rest = (uint64_t)llabs(digits);
    for (; decimals >= 4 && rest % 10000 == 0; decimals -= 4)
        rest /= 10000;
    for (; decimals > 0 && rest % 10 == 0; decimals--)
        rest /= 10;
    for (int place = 0; rest > 0 || place <= decimals; place++, rest /= 10) {
        if (place == decimals && place > 0)
            *--start = '.';
        *--start = (char)('0' + rest % 10);
    }
    if (digits < 0)
        *--start = '-';
    put_cell(writer, start, (size_t)(text + sizeof text - start));
}

typedef enum { ROUNDED, SAME_FLOAT, SAME_DOUBLE } Fidelity;

/* False if the number is too large or too small to go without an exponent, or if it would read back as another. */
static bool put_plain(CsvWriter *writer, double number, int significant, Fidelity fidelity) {
    static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    const double size = fabs(number);
    if (!(size < powers[significant]) || (size < 1e-4 && size != 0))
        return false;
    int decimals = significant + 3;
    while (decimals > 0 && size * powers[decimals] >= powers[significant])
        decimals--;
    const int64_t digits = llrint(number * powers[decimals]);
    const double read_back = (double)digits / powers[decimals];
    if ((fidelity == SAME_DOUBLE && read_back != number) || (fidelity == SAME_FLOAT && (float)read_back != number))
        return false;
    put_decimal(writer, digits, decimals);
    return true;
}

void writer_number(CsvWriter *writer, double number) {
    if (put_plain(writer, number, 15, SAME_DOUBLE))
        return;
    const ShortText text = number_text(isfinite(number) ? number : NAN);
    put_cell(writer, text.text, strlen(text.text));
}

void writer_reading(CsvWriter *writer, double number) {
    if (put_plain(writer, number, 15, SAME_DOUBLE))
        return;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++)
        if (put_plain(writer, number, digits, SAME_FLOAT))
            return;
    writer_number(writer, number);
}

void writer_rounded(CsvWriter *writer, double number, int digits) {
    if (put_plain(writer, number, digits, ROUNDED))
        return;
    ShortText text = {""};
    if (isfinite(number))
        snprintf(text.text, sizeof text.text, "%.*g", digits, number);
    put_cell(writer, text.text, strlen(text.text));
}

void writer_time(CsvWriter *writer, Time time) {
    if (time == NO_TIME) {
        put_cell(writer, "", 0);
        return;
    }
    const Time hour = time_floor(time, HOUR);
    const int seconds = (int)((time - hour) / SECOND);
    if (time % SECOND != 0 || hour != writer->hour || !writer->hour_text.text[0]) {
        const ShortText text = time_iso(time);
        put_cell(writer, text.text, strlen(text.text));
        if (time % SECOND == 0) {
            writer->hour = hour;
            writer->hour_text = text;
        }
        return;
    }
    const size_t length = strlen(writer->hour_text.text);
    memcpy(writer->hour_text.text + length - strlen("00:00Z"),
           (char[]){(char)('0' + seconds / 600), (char)('0' + seconds / 60 % 10), ':', (char)('0' + seconds % 60 / 10),
                    (char)('0' + seconds % 10)},
           strlen("00:00"));
    put_cell(writer, writer->hour_text.text, length);
}

void writer_end_row(CsvWriter *writer) {
    putc_unlocked('\n', writer->stream);
    writer->in_row = false;
}

void writer_row(CsvWriter *writer, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        writer_text(writer, texts[i]);
    writer_end_row(writer);
}
