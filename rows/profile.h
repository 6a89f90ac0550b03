/* What a table's first rows hold in each column. */
#pragma once

#include "rows/dates.h"
#include "rows/rows.h"

/* `pattern` is the user's for times, or NULL. */
Looks looks_of(const char *text, const char *pattern, WrittenTime *time);

/* Whether the text is a number, a date or a time of day. */
bool looks_like_value(const char *text);

/* One for each of `width` columns. Free them. */
ColumnProfile *profile_columns(const Row *rows, size_t count, size_t width, const char *pattern);
