/* A lab's results from a sheet: by default the columns time, reported and value, or as a monitor's `lab:` maps them. */
#pragma once

#include "config/config.h"
#include "drivers/lab_result.h"
#include "rows/options.h"

typedef struct {
    size_t read, used;
    size_t filtered; /* by `only` */
    size_t without_time, without_value, without_report;
    size_t reported_early; /* before the sample was cut */
    size_t repeated;       /* says again what an earlier row said */
} LabSheetCounts;

/* Appends the sheet's results to `results` and leaves all of those in reported order. They are LAB_ACCEPTED, with
 * id 0; a later one with the same sample_id is a correction. `mapping`, `options` and `counts` may be NULL. */
Status lab_sheet_read(const char *path, const LabConfig *mapping, size_t monitor, const TableOptions *options,
                      LabResults *results, LabSheetCounts *counts, Error *error);

/* Whether a second entry for a sample says nothing new. */
bool lab_results_agree(const LabResult *a, const LabResult *b);
