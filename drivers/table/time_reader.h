/* The time of each row, from one column or from a date and a time of day. */
#pragma once

#include "rows/dates.h"
#include "rows/rows.h"

/* The wall times that a row may mean, earliest first: none if it has no time, two in autumn's repeated hour. */
typedef struct {
    Time readings[2];
    size_t count;
} Stamp;

typedef struct {
    Rows *rows;
    size_t date, clock; /* columns; `clock` may be NONE */
    DateOrder order;

    /* Most rows have the date and the zone offset of the row before. */
    char known_text[40];
    size_t known_length;
    Time known_date, known_quarter;
    Stamp quarter_stamp;

    size_t read, unreadable, first_unreadable_line;
    char first_unreadable[96];
} TimeReader;

/* Both leave the rows rewound. The first takes the columns that the options name, or else finds them among those that
 * are not `taken` (which may be NULL). The second takes one or two columns. */
Status time_reader_find(Rows *rows, const bool *taken, TimeReader *reader, Error *error);
Status time_reader_start(Rows *rows, size_t first, size_t second, TimeReader *reader, Error *error);

Status time_reader_read(TimeReader *reader, const Row *row, Stamp *stamp, Error *error);

/* Refuses if more than the odd row had a time that could not be read. */
Status time_reader_finish(const TimeReader *reader, Error *error);

/* Dates, times of day, or time stamps as numbers under a name that says so. */
bool is_time_column(const Rows *rows, size_t column);
