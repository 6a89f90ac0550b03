/* The gate refuses only what is clearly worse: with few results, asking for proof of a gain would starve the models. */
#pragma once

#include "models/soft_sensor/kernel.h"

typedef struct {
    size_t count;
    double before, after; /* RMSE, or NaN */
    bool clearly_worse;
} Comparison;

/* Two lists of errors on the same results. Pairs with a NaN are left out. */
Comparison gate_compare(const double *before, const double *after, size_t count);

typedef enum {
    FRESH_HARMLESS,
    FRESH_SUSPECT,   /* no clear harm so far, but the newest contradict the older ones */
    FRESH_HARMFUL,   /* clear harm, and they still do */
    FRESH_RECOVERED, /* some do harm, but the lab has since gone back to agreeing */
    FRESH_LASTING,   /* so many contradict the older ones that the process must have changed */
} FreshVerdict;

typedef struct {
    FreshVerdict verdict;
    Comparison older; /* without the fresh rows, and with them */
    size_t contradicting;
} FreshTrial;

/* A run of wrong entries agrees with itself, so fresh rows are tried on a held-out sample of the older ones. `rows`
 * must have no holes. Flags in `contradicts` the fresh rows that are far from what the older ones say. */
FreshTrial gate_try_fresh(const Layout *layout, const KernelTuning *smooth, const Dataset *rows, bool *contradicts);
