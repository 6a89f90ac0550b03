#include "models/columns.h"

#include <math.h>

#include "base/memory.h"

void standardise_columns(const double *matrix, size_t rows, size_t columns, double *means, double *gains) {
    AUTO_FREE double *space = NEW(double, 3 * columns);
    double *sums = space, *counts = space + columns, *squares = space + 2 * columns;
    for (const double *row = matrix; row < matrix + rows * columns; row += columns)
        for (size_t i = 0; i < columns; i++)
            if (isfinite(row[i])) {
                sums[i] += row[i];
                counts[i]++;
            }
    for (size_t i = 0; i < columns; i++)
        means[i] = isfinite(sums[i] / counts[i]) ? sums[i] / counts[i] : 0;
    for (const double *row = matrix; row < matrix + rows * columns; row += columns)
        for (size_t i = 0; i < columns; i++)
            if (isfinite(row[i]))
                squares[i] += (row[i] - means[i]) * (row[i] - means[i]);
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

void outlier_fences(const double *matrix, size_t rows, size_t columns, Extent *fences) {
    const size_t ranks = MAX(2, 1 + (rows + 98) / 100);
    AUTO_FREE double *leaders = NEW(double, 2 * columns * ranks);
    for (size_t i = 0; i < 2 * columns * ranks; i++)
        leaders[i] = -INFINITY;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < columns; i++) {
            rank_value(leaders + 2 * i * ranks, ranks, matrix[row * columns + i]);
            rank_value(leaders + (2 * i + 1) * ranks, ranks, -matrix[row * columns + i]);
        }
    for (size_t i = 0; i < columns; i++) {
        const double high = leaders[(2 * i + 1) * ranks - 1], low = -leaders[(2 * i + 2) * ranks - 1];
        fences[i] = high > low ? (Extent){2 * low - high, 2 * high - low} : (Extent){-INFINITY, INFINITY};
    }
}

void clip_outliers(double *matrix, size_t rows, size_t columns) {
    AUTO_FREE Extent *fences = NEW(Extent, columns);
    outlier_fences(matrix, rows, columns, fences);
    for (double *row = matrix; row < matrix + rows * columns; row += columns)
        for (size_t i = 0; i < columns; i++)
            if (row[i] < fences[i].low || row[i] > fences[i].high)
                row[i] = CLAMP(row[i], fences[i].low, fences[i].high);
}

void drop_outliers(double *values, size_t count) {
    Extent fence;
    outlier_fences(values, count, 1, &fence);
    for (size_t i = 0; i < count; i++)
        if (values[i] < fence.low || values[i] > fence.high)
            values[i] = NAN;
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
