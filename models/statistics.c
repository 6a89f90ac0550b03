#include "models/statistics.h"

#include <math.h>

#include "base/memory.h"

double mean_of(const double *values, size_t count) {
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            sum += values[i];
            known++;
        }
    return known > 0 ? sum / known : (double)NAN;
}

double deviation_of(const double *values, size_t count) {
    const double mean = mean_of(values, count);
    double squares = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            squares += (values[i] - mean) * (values[i] - mean);
            known++;
        }
    return known > 1 ? sqrt(squares / (known - 1)) : (double)NAN;
}

Extent extent_of(const double *values, size_t count) {
    Extent extent = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        extent = (Extent){MIN(values[i], extent.low), MAX(values[i], extent.high)};
    return extent.low <= extent.high ? extent : (Extent){NAN, NAN};
}

static int compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_numbers(double *values, size_t count) {
    if (count > 1)
        qsort(values, count, sizeof *values, compare_numbers);
}

/* Hoare's selection: moves the value of that rank to its place, with none larger before it and none smaller after. */
static void select_rank(double *values, ptrdiff_t count, ptrdiff_t rank) {
    uint64_t scramble = 0;
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        /* Pivots at scattered places keep the time linear whatever the order of the values. */
        scramble += 0x9e3779b97f4a7c15;
        const double pivot = values[low + (ptrdiff_t)((scramble >> 32) % (uint64_t)(high - low + 1))];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                const double moved = values[i];
                values[i++] = values[j];
                values[j--] = moved;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
}

double quantile_of(const double *values, size_t count, double fraction) {
    AUTO_FREE double *numbers = memory_resize(NULL, count + 1, sizeof *numbers);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            numbers[known++] = values[i];
    if (known == 0)
        return NAN;
    const double place = CLAMP(fraction, 0, 1) * (double)(known - 1);
    const size_t below = (size_t)place;
    if (place == 0)
        return extent_of(numbers, known).low;
    if (below + 1 == known)
        return extent_of(numbers, known).high;
    select_rank(numbers, (ptrdiff_t)known, (ptrdiff_t)below);
    const double above = extent_of(numbers + below + 1, known - below - 1).low;
    return numbers[below] + (place - (double)below) * (above - numbers[below]);
}

double median_of(const double *values, size_t count) {
    return quantile_of(values, count, 0.5);
}

double robust_deviation_of(const double *values, size_t count) {
    const double median = median_of(values, count);
    AUTO_FREE double *distances = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(values[i] - median);
    return 1.4826 * median_of(distances, count);
}

double normal_cdf(double z) {
    return 0.5 * erfc(-z * M_SQRT1_2);
}

double normal_quantile(double probability) {
    double low = -38, high = 38;
    while (high - low > 1e-12) {
        const double middle = (low + high) / 2;
        *(normal_cdf(middle) < probability ? &low : &high) = middle;
    }
    return (low + high) / 2;
}
