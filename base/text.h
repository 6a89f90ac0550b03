/* Strings, and numbers as text. The programs never leave the C locale. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/error.h"

/* A short string returned by value: `printf("%s", number_text(x).text)`. */
typedef struct {
    char text[48];
} ShortText;

/* These return a string to free. text_copy(NULL) is NULL. */
char *text_copy(const char *text);
char *text_format(const char *format, ...) PRINTF_LIKE(1);
char *text_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Replaces `*text` by itself, `separator` and `more`; or by `more` alone if it is NULL. */
void text_append(char **text, const char *separator, const char *more);

/* NULL equals only NULL. */
static inline bool text_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool text_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The index of `text` among `names`, or NONE. */
size_t text_find(const char *text, const char *const *names, size_t count);

/* The whole of `text` as a finite decimal number. */
bool number_parse(const char *text, double *number);

/* The shortest text that reads back as the same number. Empty for NaN. */
ShortText number_text(double number);

/* For people: `digits` significant digits, with no exponent at everyday sizes. "-" for NaN. */
ShortText number_rounded(double number, int digits);
