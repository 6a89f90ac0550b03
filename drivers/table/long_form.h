/* Tells a history with a row for each tag and time from one with a column for each tag, and finds its columns. */
#pragma once

#include "drivers/table/time_reader.h"

typedef struct {
    size_t tag;                     /* NONE for the wide form */
    size_t value, quality;          /* `quality` may be NONE */
    const char *good;               /* the user's list of good qualities, or NULL */
    bool zero_is_good, zero_is_bad; /* neither, if the file does not show it */
    bool one_is_good;
} LongForm;

/* Leaves the rows rewound. */
Status long_form_find(const TimeReader *times, LongForm *form, Error *error);

bool long_form_is_good(const LongForm *form, const Row *row);
