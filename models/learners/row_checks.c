#include "models/learners/row_checks.h"

#include <math.h>

#include "base/random.h"
#include "models/learners/scaling.h"
#include "models/statistics.h"

/* Squares and cubes of larger numbers would overflow. */
static const double largest_value = 1e100;

static Status check_numbers(const double *matrix, size_t rows, size_t columns, char *const *names, Error *error) {
    for (size_t i = 0; i < rows * columns; i++)
        if (!(fabs(matrix[i]) <= largest_value))
            return refuse(error, "'%s' is %s in row %zu", names[i % columns],
                          isnan(matrix[i]) ? "not a number" : "too large to train on", i / columns + 1);
    return OK;
}

Status check_training_rows(const Dataset *rows, size_t least_rows, Error *error) {
    if (rows->rows < least_rows)
        return refuse(error, "too few rows to train on: %zu, where at least %zu are needed", rows->rows, least_rows);
    if (rows->rows > DATASET_MAX_ROWS || rows->inputs > DATASET_MAX_INPUTS || rows->outputs > DATASET_MAX_OUTPUTS)
        return refuse(error, "too much to train on: the limits are %d rows, %d inputs and %d targets", DATASET_MAX_ROWS,
                      DATASET_MAX_INPUTS, DATASET_MAX_OUTPUTS);
    if (rows->outputs == 0)
        return refuse(error, "there is no target to train for");
    TRY(check_numbers(rows->x, rows->rows, rows->inputs, rows->input_names, error));
    TRY(check_numbers(rows->y, rows->rows, rows->outputs, rows->output_names, error));
    for (size_t output = 0; output < rows->outputs; output++) {
        AUTO_FREE double *values = column_copy(rows->y, rows->rows, rows->outputs, output);
        if (!values_vary(values, rows->rows))
            return refuse(error, "the target '%s' is %s in every row, so there is nothing to learn",
                          rows->output_names[output], number_text(values[0]).text);
    }
    return OK;
}

Status usable_inputs(const Dataset *rows, const TrainSettings *settings, bool **usable, Error *error) {
    bool *marks = *usable = NEW(bool, rows->inputs), any = false;
    for (size_t input = 0; input < rows->inputs; input++) {
        AUTO_FREE double *values = column_copy(rows->x, rows->rows, rows->inputs, input);
        marks[input] =
            (!settings->input_weights || settings->input_weights[input] > 0) && values_vary(values, rows->rows);
        any |= marks[input];
    }
    return any ? OK : refuse(error, "no input varies, so there is nothing to learn from");
}

static void add_far_rows(const double *matrix, size_t rows, size_t columns, bool *taken) {
    for (size_t column = 0; column < columns; column++) {
        AUTO_FREE double *values = column_copy(matrix, rows, columns, column);
        Extent seen = {INFINITY, -INFINITY};
        size_t lowest = 0, highest = 0;
        for (size_t row = 0; row < rows; row++) {
            if (taken[row])
                seen = (Extent){MIN(seen.low, values[row]), MAX(seen.high, values[row])};
            lowest = values[row] < values[lowest] ? row : lowest;
            highest = values[row] > values[highest] ? row : highest;
        }
        taken[lowest] |= lies_outside(seen, values[lowest], 1);
        taken[highest] |= lies_outside(seen, values[highest], 1);
    }
}

/* One row at random from each stretch: every so-manieth row could fall in step with a cycle of the plant. */
Dataset *spread_rows(const Dataset *rows, size_t stretches) {
    if (rows->rows <= stretches)
        return dataset_copy(rows);
    AUTO_FREE bool *taken = NEW(bool, rows->rows);
    Random random = random_seeded(0, 0);
    for (size_t i = 0; i < stretches; i++) {
        const size_t first = i * rows->rows / stretches, end = (i + 1) * rows->rows / stretches;
        taken[first + random_below(&random, end - first)] = true;
    }
    add_far_rows(rows->x, rows->rows, rows->inputs, taken);
    add_far_rows(rows->y, rows->rows, rows->outputs, taken);
    AUTO_FREE size_t *picked = NEW(size_t, rows->rows);
    size_t count = 0;
    for (size_t row = 0; row < rows->rows; row++)
        if (taken[row])
            picked[count++] = row;
    return dataset_pick(rows, picked, count);
}
