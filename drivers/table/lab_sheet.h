/* A lab's results from a sheet: by default the columns time, reported and value, or as a monitor's `lab:` maps them. */
#pragma once

#include "config/config.h"
#include "drivers/lab_result.h"
#include "rows/options.h"

typedef struct {
    const char *path;
    const Config *config;
    IndexList monitors;          /* at least one. Of several, those that the sheet has no columns for are passed over */
    const TableOptions *options; /* may be NULL */
    bool watched; /* it may have no results yet, and need not say when they were known: they are then reported NEVER */
} LabSheetRequest;

/* A row counts once for each property that is read. */
typedef struct {
    size_t read, used;
    size_t filtered; /* by `only` */
    size_t without_time, without_value, without_report;
    size_t reported_early; /* before the sample was cut */
    const char *loss;      /* what the first row had that was left out in spite of its numbers, or NULL */
    size_t loss_line;
} LabSheetCounts;

/* Appends the rows to `results`, as they are written, and leaves all of those in reported order. Adds to `counts`,
 * which may be NULL. */
Status lab_sheet_read_all(const LabSheetRequest *request, LabResults *results, LabSheetCounts *counts, Error *error);

/* The same for one property and no config. `mapping` may be NULL. */
Status lab_sheet_read(const char *path, const LabConfig *mapping, size_t monitor, const TableOptions *options,
                      LabResults *results, LabSheetCounts *counts, Error *error);
