#include "models/grey_relation.h"

#include <math.h>

#include "base/random.h"
#include "models/learners/scaling.h"
#include "models/statistics.h"

/* The paper's discrimination coefficient. */
static const double rho = 0.5;

static double correlation_of(const double *a, const double *b, size_t count) {
    const double mean_a = mean_of(a, count), mean_b = mean_of(b, count);
    double both = 0, squares_a = 0, squares_b = 0;
    for (size_t i = 0; i < count; i++) {
        both += (a[i] - mean_a) * (b[i] - mean_b);
        squares_a += (a[i] - mean_a) * (a[i] - mean_a);
        squares_b += (b[i] - mean_b) * (b[i] - mean_b);
    }
    return both / (sqrt(squares_a) * sqrt(squares_b));
}

static Status normalize(double *values, size_t count, GreyScale scale, const char *name, Error *error) {
    ColumnScale linear = column_scale_fit(values, count, 0, SCALED_ZERO_TO_ONE, false);
    if (scale == GREY_MEAN) {
        const double mean = mean_of(values, count);
        if (fabs(mean) * linear.factor < 1e-9)
            return refuse(error, "'%s' has a mean of zero, which screen gra-mean cannot divide by: use gra", name);
        linear = (ColumnScale){.factor = 1 / mean};
    }
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * linear.factor + linear.shift;
    return OK;
}

/* How far the normalised input is from the normalised target in each row. */
static Status distances_of(const Dataset *rows, size_t input, const double *target, GreyScale scale, double *distances,
                           Error *error) {
    AUTO_FREE double *values = column_copy(rows->x, rows->rows, rows->inputs, input);
    TRY(normalize(values, rows->rows, scale, rows->input_names[input], error));
    const bool inverse = scale == GREY_MIN_MAX && correlation_of(values, target, rows->rows) < 0;
    for (size_t row = 0; row < rows->rows; row++)
        distances[row] = fabs(target[row] - (inverse ? 1 - values[row] : values[row]));
    return OK;
}

Status grey_relational_grades(const Dataset *rows, size_t output, const bool *graded, GreyScale scale, double *grades,
                              Error *error) {
    const size_t count = rows->rows;
    AUTO_FREE double *target = column_copy(rows->y, count, rows->outputs, output);
    AUTO_FREE double *distances = NEW(double, (rows->inputs * count));
    TRY(normalize(target, count, scale, rows->output_names[output], error));
    double least = INFINITY, most = 1e-9; /* the floor keeps rounding from passing for a distance */
    for (size_t input = 0; input < rows->inputs; input++) {
        if (!graded[input])
            continue;
        TRY(distances_of(rows, input, target, scale, distances + input * count, error));
        for (size_t row = 0; row < count; row++) {
            least = fmin(least, distances[input * count + row]);
            most = fmax(most, distances[input * count + row]);
        }
    }
    for (size_t input = 0; input < rows->inputs; input++) {
        grades[input] = graded[input] ? 0 : NAN;
        for (size_t row = 0; graded[input] && row < count; row++)
            grades[input] += (least + rho * most) / (distances[input * count + row] + rho * most) / (double)count;
    }
    return OK;
}

typedef struct {
    double input, target;
    uint64_t lot; /* orders equal inputs at random: in file order a slow target would look smooth */
} Pair;

static int by_input(const void *left, const void *right) {
    const Pair *a = left, *b = right;
    if (a->input != b->input)
        return a->input < b->input ? -1 : 1;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

double share_explained(const Dataset *rows, size_t input, size_t output) {
    const size_t count = rows->rows;
    AUTO_FREE double *x = column_copy(rows->x, count, rows->inputs, input);
    AUTO_FREE double *y = column_copy(rows->y, count, rows->outputs, output);
    AUTO_FREE Pair *pairs = NEW(Pair, count);
    Random random = random_seeded(0, 0);
    for (size_t row = 0; row < count; row++)
        pairs[row] = (Pair){x[row], y[row], random_bits(&random)};
    qsort(pairs, count, sizeof *pairs, by_input);
    /* Between neighbours in the input, the target differs by twice the variance that the input leaves. */
    double left = 0;
    for (size_t row = 1; row < count; row++)
        left += pow(pairs[row].target - pairs[row - 1].target, 2) / (2 * (double)(count - 1));
    return fmax(pow(correlation_of(x, y, count), 2), 1 - left / pow(deviation_of(y, count), 2));
}
