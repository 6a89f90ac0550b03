/* The gate refuses only what is clearly worse: with few results, a gain could seldom be proved. */
#pragma once

#include "models/gp/covariance.h"

typedef struct {
    size_t count;
    double before, after; /* RMSE, or NaN */
    bool clearly_worse;
} ErrorComparison;

/* Two lists of errors on the same results. Pairs with a NaN are left out. */
ErrorComparison gate_compare(const double *before, const double *after, size_t count);

typedef enum {
    NEW_ROWS_HARMLESS,
    NEW_ROWS_SUSPECT,   /* no clear harm so far, but the newest contradict the older ones */
    NEW_ROWS_HARMFUL,   /* clear harm, and they still do */
    NEW_ROWS_RECOVERED, /* some do harm, but the lab has since gone back to agreeing */
    NEW_ROWS_LASTING,   /* so many contradict the older ones that the process must have changed */
} NewRowsVerdict;

typedef struct {
    NewRowsVerdict verdict;
    ErrorComparison older; /* without the new rows, and with them */
    size_t contradicting;
} NewRowsTest;

/* A run of wrong entries agrees with itself, so new rows are tried on a held-out sample of the older ones. `rows`
 * must have no missing features. Flags in `contradicts` the new rows that are far from what the older ones say. */
NewRowsTest gate_test_new_rows(const GpParameters *smooth, const TrainingRows *rows, bool *contradicts);
