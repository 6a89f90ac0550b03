#include "tests/support/made_up_rows.h"

#include <math.h>

#include "base/random.h"

TrainingRows *made_up_rows(size_t inputs, size_t count, uint64_t seed) {
    const size_t width = 2 * inputs;
    TrainingRows *rows = training_rows_create(&(FeatureLayout){inputs, 2, {1, 1}}, NULL, count);
    AUTO_FREE double *x = NEW(double, width);
    Random random = random_seeded(seed, 0);
    for (int64_t row = 0; row < (int64_t)count; row++) {
        for (size_t i = 0; i < width; i++)
            x[i] = random_normal(&random);
        x[1] = x[0] + 0.1 * x[1];
        const int64_t product = row / 7 % 2;
        const double value =
            10 + tanh(x[TELLING]) + 0.5 * sin((double)row / 9) + (double)product + 0.05 * random_normal(&random);
        const Observation observation =
            observation_of(row, value, 100 * row * SECOND, (100 * row + 50) * SECOND, 1 + product);
        training_rows_add(rows, x, width, &observation);
    }
    return rows;
}
