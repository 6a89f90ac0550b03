/* The time of each row, from the columns that hold it. */
#pragma once

#include "drivers/table/time_columns.h"

/* The wall times that a row may mean, earliest first: none if it has no time, two in autumn's repeated hour. */
typedef struct {
    Time readings[2];
    size_t count;
} Stamp;

typedef struct {
    Rows *rows;
    TimeColumns columns;
    const ColumnProfile *profile; /* of the date's column */
    const char *pattern;          /* the user's, or NULL */
    bool has_parts;
    DateOrder order;
    Duration day_start; /* an earlier time of day belongs to the day after its date */
    bool has_offset;    /* the column's name gives it */
    Duration offset;

    /* The last row's time, for rows that leave their date out. */
    bool carries_date;
    Time date;
    Duration clock;

    /* Most rows have the date and the zone offset of the row before. */
    char known_text[40];
    size_t known_length;
    Time known_date, known_quarter;
    Stamp quarter_stamp;

    size_t read, unreadable, first_unreadable_line;
    char first_unreadable[96];
} TimeReader;

/* Leaves the rows rewound. `order` is that of another column of the file, or DATES_UNKNOWN. */
Status time_reader_start(Rows *rows, TimeColumns columns, DateOrder order, TimeReader *reader, Error *error);

/* The same, for the columns that time_columns_find() gives. */
Status time_reader_find(Rows *rows, const bool *taken, TimeReader *reader, Error *error);

Status time_reader_read(TimeReader *reader, const Row *row, Stamp *stamp, Error *error);

/* For a row that is not used: a time that cannot be read is no fault, but the rows below may need its date. */
Stamp time_reader_skim(TimeReader *reader, const Row *row);

/* Refuses if more than the odd row had a time that could not be read. */
Status time_reader_finish(const TimeReader *reader, Error *error);
