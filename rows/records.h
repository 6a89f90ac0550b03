/* Every line of a delimited file that is not empty, split into trimmed cells by libcsv. */
#pragma once

#include "rows/rows.h"

enum { MAX_COLUMNS = 16384, MAX_RECORD_BYTES = 1 << 20 };

typedef struct Records Records;

/* The path and the options' texts are borrowed. */
Status records_open(const char *path, const TableOptions *options, Records **records, Error *error);
void records_destroy(Records *records);

Origin records_origin(const Records *records);

/* Goes to the start of the file. Call it before the first record. */
void records_restart(Records *records, char delimiter);

/* The record is valid until the next call, and has no cells after the last. */
Status records_next(Records *records, Row *record, Error *error);

/* Whether the last record given ended with the file, and not with a line end. */
bool records_lack_line_end(const Records *records);

/* Whether any cell so far held a line break. */
bool records_span_lines(const Records *records);
