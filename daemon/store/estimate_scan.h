/* Walks one monitor's stored estimates in time order. Use it within a transaction. */
#pragma once

#include "daemon/store/estimate_rows.h"
#include "daemon/store/sorted_estimates.h"
#include "daemon/store/store.h"

typedef struct {
    int64_t monitor; /* its id */
    Time from, to;
    Time exact_from; /* before it, summaries come in place of estimates */
    bool skip_damaged;
    void (*visit)(void *context, const EstimateRow *row);
    void *context;
    bool set_aside;          /* only those */
    SortedEstimates *sorted; /* read in place of the raw table; may be NULL */
} EstimateScan;

Status estimate_scan(Store *store, EstimateScan scan, Error *error);

/* Every monitor's part of the raw table, for scans of that period. */
Status estimate_scan_sort(Store *store, Time from, Time to, SortedEstimates **sorted, Error *error);
