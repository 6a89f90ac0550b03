/* Summaries and repairs of the columns of a table that may have holes. */
#pragma once

#include <stddef.h>

/* Builds a function for each width of vectors, to be chosen at run time. That choice comes too early for TSan. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define EVERY_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define EVERY_WIDTH
#endif

/* Large tables are stored as floats, which halves both their memory and the time to read them. Sums are in double. */
double floats_dot(const float *stored, const double *values, size_t count);
void floats_four_dots(const float *const stored[4], const double *values, size_t count, double dots[4]);
void floats_add_scaled(double *sum, double factor, const float *stored, size_t count);

/* sums = the first `rows` of `columns` columns, which start `stride` apart, each times its factor. */
void floats_combine(const float *stored, size_t stride, size_t columns, const double *factors, size_t rows,
                    double *sums);

/* Each column's mean, and the factor that gives it a deviation of one. Both are 0 for a column with no numbers, and
 * the factor for a constant one. */
void standardise_columns(const double *matrix, size_t rows, size_t columns, double *means, double *gains);

/* In each of the first `columns`, brings in the rare value that lies further from all the rest than they span. */
void tame_strays(double *matrix, size_t rows, size_t columns, size_t stride);

/* The median step between the distinct values once sorted, or NaN. */
double median_gap_of(const double *values, size_t count);
