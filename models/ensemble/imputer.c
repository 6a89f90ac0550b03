#include "models/ensemble/imputer.h"

#include <math.h>

#include "models/columns.h"
#include "models/kernels/kernels.h"
#include "models/linear_algebra.h"

/* In deviations from the mean. */
#define FAR 6.0
#define CLIPPED_AT 12.0

/* With more than this share of the values missing, the correlations are worked out again from the filled rows. */
#define NEGLIGIBLE_SHARE 0.01

/* Which features are missing. It is kept because the next tick's is nearly always the same. */
typedef struct {
    size_t count, *missing;
    double *factor;  /* of their part of the precision */
    double variance; /* that they add to the model's error; NaN until asked for */
} Pattern;

struct Imputer {
    size_t width, inputs;
    double *means, *gains;
    Extent *limits;
    float *root;      /* the Cholesky factor of the correlations, its rows packed end to end */
    float *precision; /* their inverse */
    double *standard, *solution;
    size_t *missing;
    Pattern present, lasting;
    ARRAY(double) slopes;  /* rows of them, along the standard features */
    double model_variance; /* summed over those rows */
};

static void standardise(const Imputer *imputer, const double *features, double *standard) {
    for (size_t i = 0; i < imputer->width; i++) {
        const double z = (features[i] - imputer->means[i]) * imputer->gains[i];
        standard[i] = isfinite(features[i]) ? CLAMP(z, -FAR, FAR) : 0;
    }
}

/* With few rows for its size, a matrix of correlations overstates them, so it is shrunk towards none. */
static void correlate(Imputer *imputer, const TrainingRows *rows) {
    const size_t width = imputer->width;
    AUTO_FREE double *standard = NEW(double, (rows->count * width));
    AUTO_FREE double *correlation = NEW(double, (width * width));
    for (size_t row = 0; row < rows->count; row++)
        standardise(imputer, row_features(rows, row), standard + row * width);
    gram_matrix(standard, rows->count, width, correlation);
    free(TAKE(standard));
    const double shrinkage = 0.005 + 0.2 * (double)width / (double)(width + rows->count);
    for (size_t i = 0; i < width * width; i++)
        correlation[i] *= (1 - shrinkage) / (double)rows->count;
    for (size_t i = 0; i < width; i++)
        correlation[i * width + i] = fmax(1, correlation[i * width + i] + shrinkage);
    cholesky_factor(correlation, width, width);
    AUTO_FREE double *inverse = NEW(double, (width * width));
    cholesky_inverse(correlation, width, width, inverse);
    for (size_t i = 0; i < width * width; i++)
        imputer->precision[i] = (float)inverse[i];
    RESIZE(imputer->root, width * (width + 1) / 2 + 1);
    for (size_t row = 0, at = 0; row < width; row++)
        for (size_t i = 0; i <= row; i++)
            imputer->root[at++] = (float)correlation[row * width + i];
    imputer->present.count = 0;
}

static bool misses_much(const TrainingRows *rows) {
    const size_t size = rows->count * layout_width(&rows->layout);
    size_t missing = 0;
    for (size_t i = 0; i < size; i++)
        missing += isfinite(rows->features[i]) ? 0 : 1;
    return (double)missing > NEGLIGIBLE_SHARE * (double)size;
}

Imputer *imputer_create(const TrainingRows *rows) {
    const size_t width = layout_width(&rows->layout);
    Imputer *imputer = NEW(Imputer, 1);
    *imputer = (Imputer){.width = width,
                         .inputs = rows->layout.inputs,
                         .means = NEW(double, width),
                         .gains = NEW(double, width),
                         .limits = NEW(Extent, width),
                         .precision = NEW(float, (width * width)),
                         .standard = NEW(double, width),
                         .solution = NEW(double, width),
                         .missing = NEW(size_t, width),
                         .present.missing = NEW(size_t, width),
                         .lasting.missing = NEW(size_t, width)};
    AUTO_FREE double *clipped = COPY(rows->features, rows->count * width);
    clip_outliers(clipped, rows->count, width);
    standardise_columns(clipped, rows->count, width, imputer->means, imputer->gains);
    free(TAKE(clipped));
    for (size_t i = 0; i < width; i++) {
        const double reach = CLIPPED_AT * imputer_deviation(imputer, i);
        imputer->limits[i] = (Extent){imputer->means[i] - reach, imputer->means[i] + reach};
    }
    correlate(imputer, rows);
    if (misses_much(rows)) {
        AUTO(TrainingRows) filled = training_rows_copy(rows, NULL);
        imputer_complete(imputer, filled);
        correlate(imputer, filled);
    }
    return imputer;
}

void imputer_destroy(Imputer *imputer) {
    if (!imputer)
        return;
    void *const owned[] = {imputer->means,          imputer->gains,           imputer->root,
                           imputer->limits,         imputer->precision,       imputer->standard,
                           imputer->solution,       imputer->missing,         imputer->present.missing,
                           imputer->present.factor, imputer->lasting.missing, imputer->lasting.factor,
                           imputer->slopes.items};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    free(imputer);
}

/* Feature i counts as missing if features[i % period] is. False if none is. */
static bool find_pattern(Imputer *imputer, const double *features, size_t period, Pattern *pattern) {
    size_t count = 0;
    for (size_t start = 0; start < imputer->width; start += period)
        for (size_t i = 0; i < period; i++)
            if (!isfinite(features[i]))
                imputer->missing[count++] = start + i;
    if (!count || (count == pattern->count && memcmp(pattern->missing, imputer->missing, count * sizeof(size_t)) == 0))
        return count > 0;
    memcpy(pattern->missing, imputer->missing, count * sizeof(size_t));
    pattern->count = count;
    pattern->variance = NAN;
    RESIZE(pattern->factor, count * count);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            pattern->factor[a * count + b] =
                imputer->precision[pattern->missing[a] * imputer->width + pattern->missing[b]];
    cholesky_factor(pattern->factor, count, count);
    return true;
}

double imputer_mean(const Imputer *imputer, size_t feature) {
    return imputer->means[feature];
}

double imputer_deviation(const Imputer *imputer, size_t feature) {
    return imputer->gains[feature] > 0 ? 1 / imputer->gains[feature] : 0;
}

bool imputer_fill(Imputer *imputer, const double *features, double *filled) {
    Pattern *pattern = &imputer->present;
    memcpy(filled, features, imputer->width * sizeof *filled);
    /* A sum is finite only if all its terms are. */
    if (isfinite(vector_dot(features, imputer->gains, imputer->width)) ||
        !find_pattern(imputer, features, imputer->width, pattern))
        return false;
    standardise(imputer, features, imputer->standard);
    for (size_t i = 0; i < pattern->count; i++)
        imputer->solution[i] = -kernels()->widened_dot(imputer->precision + pattern->missing[i] * imputer->width,
                                                       imputer->standard, imputer->width);
    cholesky_solve(pattern->factor, pattern->count, pattern->count, imputer->solution);
    for (size_t i = 0; i < pattern->count; i++)
        filled[pattern->missing[i]] = imputer->means[pattern->missing[i]] +
                                      imputer->solution[i] * imputer_deviation(imputer, pattern->missing[i]);
    return true;
}

bool imputer_is_far(const Imputer *imputer, size_t feature, double value) {
    return fabs(value - imputer->means[feature]) * imputer->gains[feature] > FAR;
}

size_t imputer_far_input(const Imputer *imputer, const double *features) {
    size_t input = NONE;
    double furthest = FAR;
    for (size_t i = 0; i < imputer->inputs; i++) {
        const double deviations = fabs(features[i] - imputer->means[i]) * imputer->gains[i];
        if (deviations > furthest) {
            furthest = deviations;
            input = i;
        }
    }
    return input;
}

void imputer_complete(Imputer *imputer, TrainingRows *rows) {
    AUTO_FREE double *values = training_rows_values(rows), *filled = NEW(double, imputer->width);
    clip_outliers(values, rows->count, 1);
    for (size_t row = 0; row < rows->count; row++) {
        imputer_fill(imputer, row_features(rows, row), filled);
        for (size_t i = 0; i < imputer->width; i++)
            row_features(rows, row)[i] = CLAMP(filled[i], imputer->limits[i].low, imputer->limits[i].high);
        rows->observations[row].value = values[row];
    }
}

void imputer_set_slopes(Imputer *imputer, const double *slopes, size_t places) {
    const size_t width = imputer->width;
    imputer->slopes.count = 0;
    imputer->model_variance = 0;
    for (size_t i = 0; i < places * width; i++)
        PUSH(imputer->slopes, slopes[i] * imputer_deviation(imputer, i % width));
    for (size_t start = 0; start < imputer->slopes.count; start += width) {
        double *rotated = memset(imputer->standard, 0, width * sizeof(double));
        for (size_t row = 0; row < width; row++)
            kernels()->add_widened(rotated, imputer->slopes.items[start + row], imputer->root + row * (row + 1) / 2,
                                   row + 1);
        imputer->model_variance += vector_dot(rotated, rotated, width);
    }
    imputer->present.variance = imputer->lasting.variance = NAN;
}

/* Summed over the rows of slopes. The missing features' covariance, given the others, is the inverse of their part of
 * the precision. */
static double pattern_variance(Imputer *imputer, Pattern *pattern) {
    if (!isnan(pattern->variance))
        return pattern->variance;
    pattern->variance = 0;
    for (size_t start = 0; start < imputer->slopes.count; start += imputer->width) {
        for (size_t i = 0; i < pattern->count; i++)
            imputer->solution[i] = imputer->slopes.items[start + pattern->missing[i]];
        cholesky_forward(pattern->factor, pattern->count, pattern->count, imputer->solution);
        pattern->variance += vector_dot(imputer->solution, imputer->solution, pattern->count);
    }
    return pattern->variance;
}

double imputer_added_variance(Imputer *imputer, const double *features) {
    if (!imputer->slopes.count || !find_pattern(imputer, features, imputer->width, &imputer->present))
        return 0;
    return pattern_variance(imputer, &imputer->present) * (double)imputer->width / (double)imputer->slopes.count;
}

double imputer_lost_share(Imputer *imputer, const double *features) {
    if (!(imputer->model_variance > 0) || !find_pattern(imputer, features, imputer->inputs, &imputer->lasting))
        return 0;
    return pattern_variance(imputer, &imputer->lasting) / imputer->model_variance;
}
