/* What a user can say about a table file. Zeroed, everything is worked out from the file itself. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/timestamp.h"

enum { MAX_MISSING_CODES = 32 };

typedef enum { DATES_UNKNOWN, DATES_DAY_FIRST, DATES_MONTH_FIRST, DATES_YEAR_FIRST } DateOrder;
typedef enum { LOGGING_UNKNOWN, LOGGING_CYCLIC, LOGGING_ON_CHANGE } Logging;

/* The texts are borrowed, and must outlive the reader. */
typedef struct {
    const char *encoding; /* an iconv name; NULL for UTF-8 */
    const char *sheet;    /* of a workbook */
    char delimiter, decimal_mark;
    size_t header_line; /* from 1 */
    DateOrder date_order;
    const char *time_format;               /* for strptime */
    const char *date_column, *time_column; /* the latter may list several, with commas between */
    bool has_zone;                         /* the user named it, so a column's name does not */
    bool has_day_start;
    Duration day_start; /* an earlier time of day belongs to the day after its date */
    const char *tag_column, *value_column, *quality_column; /* of the long form */
    const char *good_quality;                               /* the quality column's good values, with commas between */
    Logging logging;
    Duration spacing; /* at which held values are repeated */
    bool sort;        /* rows may come in any order */
    bool has_reported_after;
    Duration reported_after; /* for a lab sheet that does not say when its results were known */
    double missing[MAX_MISSING_CODES];
    const char *missing_words[MAX_MISSING_CODES];
    size_t missing_count, missing_word_count;
    FILE *notes; /* told what was skipped or looks suspect; may be NULL */
} TableOptions;

void table_note(const TableOptions *options, const char *format, ...) PRINTF_LIKE(2);

bool is_missing_word(const TableOptions *options, const char *text);

static inline bool is_missing_code(const TableOptions *options, double value) {
    for (size_t i = 0; i < options->missing_count; i++)
        if (value == options->missing[i])
            return true;
    return false;
}
