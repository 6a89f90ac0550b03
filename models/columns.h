/* Summaries of the columns of a table that may have missing values. */
#pragma once

#include "models/statistics.h"

/* Each column's mean, and the factor that gives it a deviation of one. Both are 0 for a column with no numbers, and
 * the factor for a constant one. */
void standardise_columns(const double *matrix, size_t rows, size_t columns, double *means, double *gains);

/* For each column, the range beyond which a value is an outlier: the range of all but its highest and lowest 1%,
 * widened by its own width each way. It is unbounded where that width is zero. */
void outlier_fences(const double *matrix, size_t rows, size_t columns, Extent *fences);

/* These two leave NaN as it is. The first moves an outlier to the fence, and the second replaces it by NaN. */
void clip_outliers(double *matrix, size_t rows, size_t columns);
void drop_outliers(double *values, size_t count);

/* The median step between the distinct values once sorted, or NaN. */
double median_gap_of(const double *values, size_t count);
