/* The error measures of both papers. */
#pragma once

#include "base/json.h"

/* In the target's units. What is undefined is NaN: MRE and MAPE when a target is zero, R2 when all are equal. */
typedef struct {
    size_t rows, zero_targets;
    double mae, mre, rmse, tic; /* MRE is a fraction */
    double mse, mape, r2;       /* MAPE is in percent */
} Scores;

/* Rows are `stride` numbers apart in both lists. */
Scores scores_of(const double *measured, const double *predicted, size_t rows, size_t stride);

json_t *scores_to_json(const Scores *scores);
Scores scores_from_json(const json_t *json);
