/* Summaries of a list of numbers. NaNs are left out; with nothing left the answer is NaN. */
#pragma once

#include <stddef.h>

double mean_of(const double *values, size_t count);
double deviation_of(const double *values, size_t count);
double quantile_of(const double *values, size_t count, double fraction);
double median_of(const double *values, size_t count);

/* The median absolute deviation, scaled to match the standard deviation of normal data. */
double robust_deviation_of(const double *values, size_t count);

/* Ascending. The values must not be NaN. */
void sort_numbers(double *values, size_t count);

double normal_cdf(double z);
double normal_quantile(double probability);
