/* Named columns of numbers: what every model is trained on. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"

enum { DATASET_MAX_ROWS = 1000000, DATASET_MAX_INPUTS = 2048, DATASET_MAX_OUTPUTS = 64 };

/* A plain struct. One that borrows its arrays, as from dataset_slice, is not destroyed. */
typedef struct {
    size_t rows, inputs, outputs;
    char **input_names, **output_names;
    double *x; /* rows by inputs, row-major */
    double *y; /* rows by outputs */
} Dataset;

/* Zeroed rows, and copies of the names. Where a list of names is NULL they are x1, x2... or y1, y2... */
Dataset *dataset_create(size_t rows, size_t inputs, const char *const *input_names, size_t outputs,
                        const char *const *output_names);
void dataset_destroy(Dataset *dataset);
DEFINE_AUTO(Dataset, dataset_destroy)

Dataset *dataset_copy(const Dataset *dataset);

/* A copy of the listed rows, in the order given. */
Dataset *dataset_pick(const Dataset *dataset, const size_t *rows, size_t count);

/* Consecutive rows that borrow from `dataset`. */
Dataset dataset_slice(const Dataset *dataset, size_t first, size_t count);

/* Copies one column of a row-major matrix, such as x or y; free it. */
double *column_copy(const double *matrix, size_t rows, size_t columns, size_t column);

/* Exact: the numbers read back bit for bit, NaN too. */
json_t *dataset_to_json(const Dataset *dataset);
Status dataset_from_json(const json_t *json, Dataset **dataset, Error *error);
