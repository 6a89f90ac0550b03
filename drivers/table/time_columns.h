/* Which columns of a table give a row's time. */
#pragma once

#include "rows/rows.h"

/* Columns that hold one part of a time. The first seven are in the order of --time-column's list. */
typedef enum {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLISECOND,
    PART_DAY_FRACTION, /* a spreadsheet's time of day that has lost its format */
    PART_OFFSET,       /* from UTC, in minutes */
    PART_HALF_DAY,     /* AM or PM */
    PART_ZONE,         /* CET or +01:00 */
    PART_COUNT
} TimePart;

/* Any but `date` may be NONE. Where the date is in parts or joined, `date` is the first of those. */
typedef struct {
    size_t date, clock;
    size_t parts[PART_COUNT];
    size_t joined[PART_COUNT], joined_count; /* read by --time-format, with spaces between */
} TimeColumns;

/* The columns that the options name, or else those found among the ones that are not `taken` (which may be NULL). */
Status time_columns_find(const Rows *rows, const bool *taken, TimeColumns *columns, Error *error);

/* One column, or a date's and a time's in either order. */
TimeColumns time_columns_of(const Rows *rows, size_t first, size_t second);

bool time_columns_include(const TimeColumns *columns, size_t column);

/* Dates, times of day, or time stamps as numbers under a name that says so. */
bool is_time_column(const Rows *rows, size_t column);

/* The same, but for the bounds of the query, which InfluxDB puts in every row. */
bool may_be_row_time(const Rows *rows, size_t column);
