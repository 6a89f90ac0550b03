/* CSV out, a cell at a time. Whoever closes the stream checks it for errors. */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

/* `CsvWriter writer = {.stream = stream};` */
typedef struct {
    FILE *stream;
    bool in_row;
    Time hour; /* of the last time written, whose text the next one mostly shares */
    ShortText hour_text;
} CsvWriter;

/* Text that a spreadsheet would take for a formula gets an apostrophe in front. NULL is an empty cell. */
void writer_text(CsvWriter *writer, const char *text);

/* Reads back as the same number. NaN is an empty cell. */
void writer_number(CsvWriter *writer, double number);

/* The same, but a float32 that would take over 15 digits gets only its own: 34.88, not 34.880001068115234. */
void writer_reading(CsvWriter *writer, double number);

/* To at most `digits` (1 to 15) significant digits. */
void writer_rounded(CsvWriter *writer, double number, int digits);

/* ISO 8601 in UTC. NO_TIME is an empty cell. */
void writer_time(CsvWriter *writer, Time time);

void writer_end_row(CsvWriter *writer);

/* A whole row of texts, such as the header. */
void writer_row(CsvWriter *writer, const char *const *texts, size_t count);
