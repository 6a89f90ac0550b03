#include "models/soft_sensor/columns.h"

#include <math.h>

#include "models/dataset.h"
#include "models/statistics.h"

void standardise_columns(const double *matrix, size_t rows, size_t columns, double *means, double *gains) {
    for (size_t i = 0; i < columns; i++) {
        AUTO_FREE double *values = column_copy(matrix, rows, columns, i);
        const double mean = mean_of(values, rows), deviation = deviation_of(values, rows);
        means[i] = isfinite(mean) ? mean : 0;
        /* A mean over a window of a constant differs from it by rounding. */
        gains[i] = isfinite(deviation) && deviation > 1e-7 * fabs(mean) + 1e-100 ? 1 / deviation : 0;
    }
}

/* The value with `rank` others beyond it, in the direction of `sign`. */
static double nearly_extreme(const double *values, size_t count, size_t stride, size_t rank, double sign) {
    AUTO_FREE double *leaders = NEW(double, rank + 1);
    for (size_t i = 0; i <= rank; i++)
        leaders[i] = -INFINITY;
    for (size_t row = 0; row < count; row++) {
        const double value = sign * values[row * stride];
        size_t place = rank + 1;
        for (; place > 0 && value > leaders[place - 1]; place--)
            if (place <= rank)
                leaders[place] = leaders[place - 1];
        if (place <= rank)
            leaders[place] = value;
    }
    return sign * leaders[rank];
}

void tame_strays(double *values, size_t count, size_t stride) {
    const size_t rank = 1 + count / 100;
    const double low = nearly_extreme(values, count, stride, rank, -1);
    const double high = nearly_extreme(values, count, stride, rank, 1), span = high - low;
    for (size_t row = 0; span > 0 && row < count; row++)
        if (!isnan(values[row * stride]))
            values[row * stride] = CLAMP(values[row * stride], low - span, high + span);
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
