/* Tells a history with a row for each tag and time from one with a column for each tag, and finds its columns. */
#pragma once

#include "drivers/table/quality.h"
#include "drivers/table/time_reader.h"

enum { MAX_TAG_COLUMNS = 8, MAX_LABELS = 8 };

typedef struct {
    size_t tags[MAX_TAG_COLUMNS], tag_count; /* none for the wide form */
    size_t value;                            /* NONE if each other column is a series of the row's machine */
    QualityScheme quality;
    size_t labels[MAX_LABELS], label_count; /* other columns that may tell series apart, the likeliest first */
} LongForm;

/* Leaves the rows rewound. */
Status long_form_find(const TimeReader *times, LongForm *form, Error *error);

bool long_form_names_tags(const LongForm *form, size_t column);
