/* The rows of a Gaussian kernel matrix, each computed when first asked for. Where all do not fit in the budget, the
 * rows that have not been used lately give way. */
#pragma once

#include "models/kernels/kernels.h"

/* The whole matrix of up to 8,192 rows. */
#define KERNEL_BUDGET_BYTES ((size_t)256 << 20)

typedef struct {
    const FloatColumns *points; /* borrowed */
    float gamma;
    size_t budget_bytes, slots, next_slot;
    float *storage;
    float **row_of_point; /* or NULL */
    size_t *point_in_slot;
    bool *used_lately; /* for each point; NULL where all rows fit */
    size_t last_point;
} KernelRows;

KernelRows *kernel_rows_create(const FloatColumns *points, float gamma, size_t budget_bytes);
void kernel_rows_destroy(KernelRows *kernel);
DEFINE_AUTO(KernelRows, kernel_rows_destroy)

/* Computes every row for a new gamma; all must fit. After it, any number of threads may read rows. */
void kernel_rows_fill(KernelRows *kernel, float gamma, size_t threads);

/* Stays valid until the call after the next. */
const float *kernel_rows_get(KernelRows *kernel, size_t point);
