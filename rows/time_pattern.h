/* Times by a user's pattern: strptime's, with %f for a fraction of a second, and a %Z that applies its zone. */
#pragma once

#include "rows/dates.h"

/* Refuses a pattern that cannot give a whole date, or tell morning from afternoon. */
Status time_pattern_check(const char *pattern, Error *error);

/* Whether the whole of `text` fits. */
bool time_pattern_read(const char *pattern, const char *text, WrittenTime *time);
