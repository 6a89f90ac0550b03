/* Summaries and repairs of the columns of a table that may have holes. */
#pragma once

#include <stddef.h>

/* Each column's mean, and the factor that gives it a deviation of one. Both are 0 for a column with no numbers, and
 * the factor for a constant one. */
void standardise_columns(const double *matrix, size_t rows, size_t columns, double *means, double *gains);

/* Brings in the rare value that lies further from all the rest than they span. Values are `stride` apart. */
void tame_strays(double *values, size_t count, size_t stride);

/* The median step between the distinct values once sorted, or NaN. */
double median_gap_of(const double *values, size_t count);
