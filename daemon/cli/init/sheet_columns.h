/* A lab sheet in memory, with what each of its columns is for. */
#pragma once

#include "daemon/cli/init/draft.h"
#include "daemon/cli/init/headings.h"
#include "rows/options.h"

#define WORDS_FOR_REPORT                                                                                                \
    "reported|report|result|results|tested|test|entered|approved|finished|known|analysed|analyzed|geprüft|prüfdatum|" \
    "prüfung|ergebnis|freigabe"

typedef struct {
    char *heading;
    Label label;
    const char **cells;
    double *numbers; /* NaN where the cell is none. 1,234 is taken for a decimal, which is enough to guess by */
    size_t filled, number_count, distinct;
    bool whole, rising; /* all its numbers are whole; none is below the one before */
    bool is_time, is_clock, has_clock;
    bool taken; /* its role is known */
} SheetColumn;

typedef struct {
    const char *path;
    SheetColumn *columns;
    size_t column_count, row_count;
    TextList cut;            /* the headings of the cut's date and time; none if the reader must find them */
    ARRAY(TextList) reports; /* the same, for each time of reporting */
    SheetColumn *id, *product;
    SheetColumn *test, *units; /* of a sheet with a row for each test */
} LabTable;

/* Reads the sheet into the draft's arena, and takes the columns that are not results. */
Status lab_table_read(Draft *draft, const char *path, const TableOptions *options, LabTable *table, Error *error);
