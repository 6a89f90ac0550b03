#include "base/text.h"

#include <math.h>

#include "base/memory.h"

char *text_copy(const char *text) {
    return text ? memory_check(strdup(text)) : NULL;
}

char *text_vformat(const char *format, va_list arguments) {
    char *text = NULL;
    return memory_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *separator, const char *more) {
    AUTO_FREE char *start = *text;
    *text = start ? text_format("%s%s%s", start, separator, more) : text_copy(more);
}

size_t text_find(const char *text, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equal(text, names[i]))
            return i;
    return NONE;
}

bool number_parse(const char *text, double *number) {
    char *end;
    const double parsed = strtod(text, &end);
    if (end == text || *end || !isfinite(parsed) || strpbrk(text, "xX"))
        return false;
    *number = parsed;
    return true;
}

ShortText number_text(double number) {
    ShortText out = {""};
    for (int digits = 15; digits <= 17 && !isnan(number); digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, number);
        if (strtod(out.text, NULL) == number)
            break;
    }
    return out;
}

ShortText number_rounded(double number, int digits) {
    ShortText out = {"-"};
    const double size = fabs(number);
    if (size >= 1 && size < 1e12)
        digits = MAX(digits, (int)log10(size + 0.5) + 1);
    if (!isnan(number))
        snprintf(out.text, sizeof out.text, "%.*g", MIN(digits, 17), number);
    return out;
}
