#include "models/soft_sensor/columns.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "models/statistics.h"

EVERY_WIDTH double floats_dot(const float *stored, const double *values, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += stored[i] * values[i];
    return sum;
}

EVERY_WIDTH void floats_four_dots(const float *const stored[4], const double *values, size_t count, double dots[4]) {
    const float *first = stored[0], *second = stored[1], *third = stored[2], *fourth = stored[3];
    double a = 0, b = 0, c = 0, d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
    for (size_t i = 0; i < count; i++) {
        a += first[i] * values[i];
        b += second[i] * values[i];
        c += third[i] * values[i];
        d += fourth[i] * values[i];
    }
    dots[0] = a, dots[1] = b, dots[2] = c, dots[3] = d;
}

EVERY_WIDTH void floats_add_scaled(double *sum, double factor, const float *stored, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        sum[i] += factor * stored[i];
}

/* Four columns at a time, as reading and writing the sums would otherwise be most of the work. */
EVERY_WIDTH void floats_combine(const float *stored, size_t stride, size_t columns, const double *factors, size_t rows,
                                double *sums) {
    memset(sums, 0, rows * sizeof *sums);
    size_t k = 0;
    for (; k + 4 <= columns; k += 4) {
        const float *a = stored + k * stride, *b = a + stride, *c = b + stride, *d = c + stride;
        const double by_a = factors[k], by_b = factors[k + 1], by_c = factors[k + 2], by_d = factors[k + 3];
#pragma omp simd
        for (size_t i = 0; i < rows; i++)
            sums[i] += (by_a * a[i] + by_b * b[i]) + (by_c * c[i] + by_d * d[i]);
    }
    for (; k < columns; k++)
        floats_add_scaled(sums, factors[k], stored + k * stride, rows);
}

/* Adds each number's offset from its column's centre, or the square of that, to `sums`, and counts the numbers. */
EVERY_WIDTH static void sum_columns(const double *matrix, size_t rows, size_t columns, const double *centres,
                                    bool squared, double *sums, double *counts) {
    const double square = squared, plain = !squared;
    for (const double *row = matrix; row < matrix + rows * columns; row += columns)
#pragma omp simd
        for (size_t i = 0; i < columns; i++) {
            const double known = fabs(row[i]) < INFINITY ? 1 : 0, offset = known > 0 ? row[i] - centres[i] : 0;
            sums[i] += offset * (plain + square * offset);
            counts[i] += known;
        }
}

void standardise_columns(const double *matrix, size_t rows, size_t columns, double *means, double *gains) {
    AUTO_FREE double *space = NEW(double, 4 * columns);
    double *sums = space, *counts = space + columns, *squares = space + 2 * columns, *unused = space + 3 * columns;
    sum_columns(matrix, rows, columns, squares, false, sums, counts);
    for (size_t i = 0; i < columns; i++)
        means[i] = isfinite(sums[i] / counts[i]) ? sums[i] / counts[i] : 0;
    sum_columns(matrix, rows, columns, means, true, squares, unused);
    for (size_t i = 0; i < columns; i++) {
        const double deviation = sqrt(squares[i] / counts[i]);
        /* A mean over a window of a constant differs from it by rounding. */
        gains[i] = isfinite(deviation) && deviation > 1e-7 * fabs(means[i]) + 1e-100 ? 1 / deviation : 0;
    }
}

/* `leaders` are the largest so far, in falling order. */
static inline void rank_value(double *leaders, size_t count, double value) {
    if (!(value > leaders[count - 1]))
        return;
    size_t place = count - 1;
    for (; place > 0 && value > leaders[place - 1]; place--)
        leaders[place] = leaders[place - 1];
    leaders[place] = value;
}

void tame_strays(double *matrix, size_t rows, size_t columns, size_t stride) {
    const size_t ranks = 2 + rows / 100;
    AUTO_FREE double *leaders = NEW(double, 2 * columns * ranks);
    for (size_t i = 0; i < 2 * columns * ranks; i++)
        leaders[i] = -INFINITY;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < columns; i++) {
            rank_value(leaders + 2 * i * ranks, ranks, matrix[row * stride + i]);
            rank_value(leaders + (2 * i + 1) * ranks, ranks, -matrix[row * stride + i]);
        }
    for (size_t i = 0; i < columns; i++) {
        const double *highest = leaders + 2 * i * ranks, *lowest = highest + ranks;
        const double high = highest[ranks - 1], low = -lowest[ranks - 1], span = high - low;
        const bool strays = span > 0 && (highest[0] > high + span || -lowest[0] < low - span);
        for (double *value = matrix + i; strays && value < matrix + rows * stride; value += stride)
            *value = isnan(*value) ? NAN : CLAMP(*value, low - span, high + span);
    }
}

double median_gap_of(const double *values, size_t count) {
    AUTO_FREE double *sorted = NEW(double, count);
    size_t known = 0, gaps = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            sorted[known++] = values[i];
    sort_numbers(sorted, known);
    for (size_t i = 1; i < known; i++)
        if (sorted[i] > sorted[i - 1])
            sorted[gaps++] = sorted[i] - sorted[i - 1];
    return median_of(sorted, gaps);
}
