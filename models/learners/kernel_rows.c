#include "models/learners/kernel_rows.h"

#include <assert.h>

#include "models/parallel.h"

enum { ROWS_IN_A_TASK = 128 };

KernelRows *kernel_rows_create(const FloatColumns *points, float gamma, size_t budget_bytes) {
    const size_t size = padded(points->rows), slots = MIN(MAX(budget_bytes / sizeof(float) / size, 2), points->rows);
    KernelRows *kernel = NEW(KernelRows, 1);
    *kernel = (KernelRows){.points = points,
                           .gamma = gamma,
                           .budget_bytes = budget_bytes,
                           .slots = slots,
                           .storage = floats_unset(slots * size),
                           .row_of_point = NEW(float *, points->rows),
                           .point_in_slot = NEW(size_t, slots),
                           .used_lately = slots < points->rows ? NEW(bool, points->rows) : NULL};
    return kernel;
}

void kernel_rows_destroy(KernelRows *kernel) {
    if (!kernel)
        return;
    free(kernel->storage);
    free(kernel->row_of_point);
    free(kernel->point_in_slot);
    free(kernel->used_lately);
    free(kernel);
}

static void compute_row(KernelRows *kernel, size_t point, size_t slot) {
    const FloatColumns *points = kernel->points;
    float *row = kernel->storage + slot * padded(points->rows);
    kernels()->kernel_row(points, points->values + point, points->stride, kernel->gamma, row);
    kernel->row_of_point[point] = row;
    kernel->point_in_slot[slot] = point;
}

static void compute_rows(void *context, size_t task) {
    KernelRows *kernel = context;
    for (size_t point = task * ROWS_IN_A_TASK; point < MIN((task + 1) * ROWS_IN_A_TASK, kernel->slots); point++)
        compute_row(kernel, point, point);
}

void kernel_rows_fill(KernelRows *kernel, float gamma, size_t threads) {
    assert(!kernel->used_lately);
    kernel->gamma = gamma;
    run_in_parallel(threads, (kernel->slots + ROWS_IN_A_TASK - 1) / ROWS_IN_A_TASK, compute_rows, kernel);
}

/* The clock rule: a row that was used since the hand last passed it is spared once. */
static size_t free_slot(KernelRows *kernel) {
    while (kernel->next_slot >= kernel->slots) {
        const size_t slot = kernel->next_slot++ % kernel->slots, point = kernel->point_in_slot[slot];
        if (!kernel->used_lately[point] && point != kernel->last_point) {
            kernel->row_of_point[point] = NULL;
            return slot;
        }
        kernel->used_lately[point] = false;
    }
    return kernel->next_slot++;
}

const float *kernel_rows_get(KernelRows *kernel, size_t point) {
    const bool known = kernel->row_of_point[point];
    if (!known)
        compute_row(kernel, point, free_slot(kernel));
    if (kernel->used_lately) {
        kernel->used_lately[point] = known;
        kernel->last_point = point;
    }
    return kernel->row_of_point[point];
}
