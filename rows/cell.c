#include "rows/cell.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "rows/names.h"

enum { LONGEST_NUMBER = 80, LONGEST_UNIT = 15 };

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static CellForm form_of(char mark, bool may_group) {
    if (mark == '.')
        return may_group ? CELL_POINT_OR_GROUP : CELL_POINT;
    if (mark == ',')
        return may_group ? CELL_COMMA_OR_GROUP : CELL_COMMA;
    return CELL_WHOLE;
}

static bool may_be_grouped(const char *digits, size_t before_mark, size_t after_mark) {
    return after_mark == 3 && before_mark >= 1 && before_mark <= 3 && digits[0] != '0';
}

/* Nearly every cell is like this. Up to 15 digits and a power of ten are both exact, so their quotient is what strtod
 * gives, in a fifth of its time. */
__attribute__((always_inline)) static inline bool read_plain(const char *text, Cell *cell) {
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *start = text + (*text == '-'), *at = start;
    uint64_t digits = 0;
    for (; is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    const size_t before = (size_t)(at - start);
    const char mark = *at;
    size_t after = 0;
    if (mark == '.' || mark == ',')
        for (at++; is_digit(*at); at++, after++)
            digits = digits * 10 + (uint64_t)(*at - '0');
    if (*at || before == 0 || before + after > 15 || (mark && after == 0))
        return false;
    const double size = (double)(int64_t)digits / powers[after];
    *cell = (Cell){start == text ? size : -size, form_of(mark, may_be_grouped(start, before, after)), 0};
    return true;
}

/* Puts ASCII for the signs, digits and group spaces of other scripts. False if anything else is there. */
static bool to_ascii(const char *text, char ascii[LONGEST_NUMBER]) {
    static const struct {
        const char *spelling;
        char meaning;
    } others[] = {{"−", '-'}, {"–", '-'},      {"－", '-'},     {"．", '.'},    {"'", ' '},
                  {"’", ' '}, {"\u00a0", ' '}, {"\u202f", ' '}, {"\u2009", ' '}};
    size_t length = 0;
    for (; *text && length < LONGEST_NUMBER - 1; length++) {
        size_t other = 0;
        if (is_digit(*text) || strchr(".,+-eE() ", *text)) {
            ascii[length] = *text++;
        } else if (strncmp(text, "０", 3) >= 0 && strncmp(text, "９", 3) <= 0) {
            ascii[length] = (char)('0' + text[2] - "０"[2]);
            text += 3;
        } else {
            while (strncmp(text, others[other].spelling, strlen(others[other].spelling)) != 0)
                if (++other == COUNT_OF(others))
                    return false;
            ascii[length] = others[other].meaning;
            text += strlen(others[other].spelling);
        }
    }
    ascii[length] = '\0';
    return !*text;
}

/* Takes off "-x", "+x", "x-" and "(x)". */
static char *strip_sign(char *text, bool *negative) {
    const size_t length = strlen(text);
    const bool bracketed = text[0] == '(' && text[length - 1] == ')';
    *negative = bracketed || text[0] == '-';
    if (bracketed || (is_digit(text[0]) && text[length - 1] == '-')) {
        text[length - 1] = '\0';
        *negative = true;
    }
    return text + (bracketed || text[0] == '-' || text[0] == '+');
}

/* Copies "1 234 567" without its separators, and returns what follows. `*separator` stays 0 if there is none. */
static const char *copy_whole_part(const char *text, char **out, char *separator) {
    const size_t first = strspn(text, "0123456789");
    *out = mempcpy(*out, text, first);
    const char *rest = text + first;
    const char next = *rest;
    if (!next || !strchr("., ", next) || !may_be_grouped(text, first, strspn(rest + 1, "0123456789")))
        return rest;
    if (next != ' ' && rest[4] != '.' && rest[4] != ',')
        return rest;
    for (*separator = next; *rest == next && strspn(rest + 1, "0123456789") == 3; rest += 4)
        *out = mempcpy(*out, rest + 1, 3);
    return rest;
}

static bool read_spelt(const char *text, Cell *cell) {
    char ascii[LONGEST_NUMBER], plain[LONGEST_NUMBER], *out = plain, separator = 0;
    bool negative = false;
    if (!to_ascii(text, ascii))
        return false;
    const char *digits = strip_sign(ascii, &negative), *rest = copy_whole_part(digits, &out, &separator);
    const size_t before = (size_t)(out - plain);
    char mark = *rest == '.' || *rest == ',' ? *rest : '\0';
    if ((mark && mark == separator) || (!mark && before == 0))
        return false;
    memcpy(out, rest, strlen(rest) + 1);
    if (mark)
        *out = '.';
    double size = 0;
    if (!number_parse(plain, &size))
        return false;
    const bool doubtful =
        mark && !separator && !strpbrk(rest, "eE") && may_be_grouped(digits, before, strlen(rest) - 1);
    if (!mark && separator && separator != ' ')
        mark = separator == '.' ? ',' : '.';
    *cell = (Cell){negative ? -size : size, form_of(mark, doubtful), 0};
    return true;
}

static Cell read_word(const char *text) {
    if (is_one_of(text, "true|on|yes|wahr"))
        return (Cell){1, CELL_FLAG, 0};
    if (is_one_of(text, "false|off|no|falsch"))
        return (Cell){0, CELL_FLAG, 0};
    const bool spreadsheet_error = text[0] == '#' && (text[1] == '#' || strchr("!?", text[strlen(text) - 1]));
    if (spreadsheet_error ||
        is_one_of(text, "nan|-nan|na|n/a|#n/a|#nv|null|none|inf|-inf|infinity|-|--|---|?|bad|"
                        "badinput|error|nodata|shutdown|i/otimeout|commfail|scanoff|intfshut|"
                        "configure|ptcreated|calcfailed|badquality|notconnect|outofserv|undefined|???|***|****"))
        return (Cell){NAN, CELL_NO_VALUE, 0};
    return (Cell){NAN, CELL_TEXT, 0};
}

Cell cell_read(const char *text) {
    Cell cell = {NAN, CELL_EMPTY, 0};
    if (!*text || read_plain(text, &cell) || read_spelt(text, &cell))
        return cell;
    return read_word(text);
}

/* Not the rest of a code such as 10LAB20, a remark, or a factor as in 1.2k. */
static bool is_unit(const char *text, bool after_space) {
    const bool sign = *text == '%' || (!isascii(*text) && strncmp(text, "–", 3) != 0 && strncmp(text, "±", 2) != 0);
    if ((!sign && !isalpha((unsigned char)*text)) || strlen(text) > LONGEST_UNIT || strpbrk(text, " :;,<>?!") ||
        text_equal(text, "k") || text_equal(text, "M"))
        return false;
    return sign || after_space || strpbrk(text, "abcdefghijklmnopqrstuvwxyz") ||
           is_one_of(text, "a|v|w|n|kw|kwh|mw|mpa|bar|mm|kg|hz|rpm");
}

__attribute__((noinline)) static Cell read_with_unit(const char *text) {
    const Cell whole = cell_read(text);
    if (whole.form != CELL_TEXT)
        return whole;
    const size_t sign = strncmp(text, "−", 3) == 0 ? 3 : 0;
    size_t end = sign + strspn(text + sign, "0123456789+-.,' ");
    if (tolower((unsigned char)text[end]) == 'e' && strspn(text + end + 1, "0123456789+-"))
        end += 1 + strspn(text + end + 1, "0123456789+-");
    while (end && text[end - 1] == ' ')
        end--;
    size_t unit = end + strspn(text + end, " ");
    unit += strncmp(text + unit, "\u202f", 3) == 0 ? 3 : 0;
    if (end == 0 || end >= LONGEST_NUMBER || !is_digit(text[end - 1]) || !is_unit(text + unit, unit > end))
        return whole;
    char number[LONGEST_NUMBER];
    *(char *)mempcpy(number, text, end) = '\0';
    Cell cell = cell_read(number);
    cell.unit_at = (unsigned)unit;
    return cell_is_number(cell) ? cell : whole;
}

Cell cell_read_measure(const char *text) {
    Cell cell;
    return read_plain(text, &cell) ? cell : read_with_unit(text);
}
