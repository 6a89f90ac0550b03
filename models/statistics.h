/* Summaries of a list of numbers. NaNs are left out; with nothing left the answer is NaN. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

double mean_of(const double *values, size_t count);
double deviation_of(const double *values, size_t count);
double quantile_of(const double *values, size_t count, double fraction);
double median_of(const double *values, size_t count);

typedef struct {
    double low, high;
} Extent;

Extent extent_of(const double *values, size_t count);

/* Whether the value is outside the extent by more than so many of its widths. */
static inline bool lies_outside(Extent extent, double value, double widths) {
    const double margin = widths * (extent.high - extent.low);
    return value < extent.low - margin || value > extent.high + margin;
}

/* The median absolute deviation, scaled to match the standard deviation of normal data. */
double robust_deviation_of(const double *values, size_t count);

/* Ascending. The values must not be NaN. */
void sort_numbers(double *values, size_t count);

#define NORMAL_95TH_PERCENTILE 1.6448536269514722

double normal_cdf(double z);
double normal_quantile(double probability);
