#include "models/soft_sensor/filler.h"

#include "models/linear_algebra.h"
#include "models/soft_sensor/columns.h"

/* In deviations from the mean. */
#define STRANGE 6.0
#define WILDEST 12.0

/* A pattern of missing features, kept because the next tick's is nearly always the same. */
typedef struct {
    size_t count, *missing;
    double *factor;  /* of their part of the precision */
    double variance; /* that they add to the model's error; NaN until asked for */
} Gap;

struct Filler {
    size_t width;
    double *means, *gains;
    double *correlation, *precision;
    double *standard, *solution;
    size_t *missing;
    Gap present, lasting;
    ARRAY(double) slopes;  /* rows of them, along the standard features */
    double model_variance; /* summed over those rows */
};

static void standardise(const Filler *filler, const double *features, double *standard) {
    for (size_t i = 0; i < filler->width; i++) {
        const double z = (features[i] - filler->means[i]) * filler->gains[i];
        standard[i] = isfinite(features[i]) ? CLAMP(z, -STRANGE, STRANGE) : 0;
    }
}

/* With few rows for its size, a matrix of correlations overstates them, so it is shrunk towards none. */
static void correlate(Filler *filler, const Dataset *rows) {
    const size_t width = filler->width;
    AUTO_FREE double *standard = NEW(double, rows->rows *width);
    for (size_t row = 0; row < rows->rows; row++)
        standardise(filler, rows->x + row * width, standard + row * width);
    gram_matrix(standard, rows->rows, width, filler->correlation);
    const double shrinkage = 0.005 + 0.2 * (double)width / (double)(width + rows->rows);
    for (size_t i = 0; i < width * width; i++)
        filler->correlation[i] *= (1 - shrinkage) / (double)rows->rows;
    for (size_t i = 0; i < width; i++)
        filler->correlation[i * width + i] = fmax(1, filler->correlation[i * width + i] + shrinkage);
    AUTO_FREE double *factor = COPY(filler->correlation, width * width);
    cholesky_factor(factor, width, width);
    cholesky_inverse(factor, width, width, filler->precision);
    filler->present.count = 0;
}

static bool has_holes(const Dataset *rows) {
    for (size_t i = 0; i < rows->rows * rows->inputs; i++)
        if (!isfinite(rows->x[i]))
            return true;
    return false;
}

Filler *filler_create(const Dataset *rows) {
    const size_t width = rows->inputs;
    Filler *filler = NEW(Filler, 1);
    *filler = (Filler){.width = width,
                       .means = NEW(double, width),
                       .gains = NEW(double, width),
                       .correlation = NEW(double, width *width),
                       .precision = NEW(double, width *width),
                       .standard = NEW(double, width),
                       .solution = NEW(double, width),
                       .missing = NEW(size_t, width),
                       .present.missing = NEW(size_t, width),
                       .lasting.missing = NEW(size_t, width)};
    AUTO_FREE double *tamed = COPY(rows->x, rows->rows * width);
    tame_strays(tamed, rows->rows, width, width);
    standardise_columns(tamed, rows->rows, width, filler->means, filler->gains);
    correlate(filler, rows);
    if (has_holes(rows)) {
        AUTO(Dataset) filled = filler_complete(filler, rows);
        correlate(filler, filled);
    }
    return filler;
}

void filler_destroy(Filler *filler) {
    if (!filler)
        return;
    void *const owned[] = {filler->means,           filler->gains,           filler->correlation,
                           filler->precision,       filler->standard,        filler->solution,
                           filler->missing,         filler->present.missing, filler->present.factor,
                           filler->lasting.missing, filler->lasting.factor,  filler->slopes.items};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    free(filler);
}

/* Feature i counts as missing if features[i % period] is. False if none is. */
static bool find_gap(Filler *filler, const double *features, size_t period, Gap *gap) {
    size_t count = 0;
    for (size_t start = 0; start < filler->width; start += period)
        for (size_t i = 0; i < period; i++)
            if (!isfinite(features[i]))
                filler->missing[count++] = start + i;
    if (!count || (count == gap->count && memcmp(gap->missing, filler->missing, count * sizeof(size_t)) == 0))
        return count > 0;
    memcpy(gap->missing, filler->missing, count * sizeof(size_t));
    gap->count = count;
    gap->variance = NAN;
    RESIZE(gap->factor, count * count);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            gap->factor[a * count + b] = filler->precision[gap->missing[a] * filler->width + gap->missing[b]];
    cholesky_factor(gap->factor, count, count);
    return true;
}

double filler_usual(const Filler *filler, size_t feature) {
    return filler->means[feature];
}

double filler_deviation(const Filler *filler, size_t feature) {
    return filler->gains[feature] > 0 ? 1 / filler->gains[feature] : 0;
}

void filler_fill(Filler *filler, const double *features, double *filled) {
    Gap *gap = &filler->present;
    memcpy(filled, features, filler->width * sizeof *filled);
    if (!find_gap(filler, features, filler->width, gap))
        return;
    standardise(filler, features, filler->standard);
    for (size_t i = 0; i < gap->count; i++)
        filler->solution[i] =
            -vector_dot(filler->precision + gap->missing[i] * filler->width, filler->standard, filler->width);
    cholesky_solve(gap->factor, gap->count, gap->count, filler->solution);
    for (size_t i = 0; i < gap->count; i++)
        filled[gap->missing[i]] =
            filler->means[gap->missing[i]] + filler->solution[i] * filler_deviation(filler, gap->missing[i]);
}

void filler_tame(const Filler *filler, double *features) {
    for (size_t i = 0; i < filler->width; i++) {
        const double reach = WILDEST * filler_deviation(filler, i);
        features[i] = CLAMP(features[i], filler->means[i] - reach, filler->means[i] + reach);
    }
}

size_t filler_stranger(const Filler *filler, const double *features, size_t inputs) {
    size_t stranger = NONE;
    double furthest = STRANGE;
    for (size_t i = 0; i < inputs; i++) {
        const double deviations = fabs(features[i] - filler->means[i]) * filler->gains[i];
        if (deviations > furthest) {
            furthest = deviations;
            stranger = i;
        }
    }
    return stranger;
}

Dataset *filler_complete(Filler *filler, const Dataset *rows) {
    Dataset *complete = dataset_copy(rows);
    for (size_t row = 0; row < rows->rows; row++) {
        filler_fill(filler, rows->x + row * filler->width, complete->x + row * filler->width);
        filler_tame(filler, complete->x + row * filler->width);
    }
    tame_strays(complete->y, rows->rows, 1, rows->outputs);
    return complete;
}

void filler_add_slopes(Filler *filler, const double *slopes) {
    const size_t width = filler->width;
    for (size_t i = 0; i < width; i++)
        PUSH(filler->slopes, slopes[i] * filler_deviation(filler, i));
    const double *added = filler->slopes.items + filler->slopes.count - width;
    for (size_t i = 0; i < width; i++)
        filler->model_variance += added[i] * vector_dot(filler->correlation + i * width, added, width);
    filler->present.variance = filler->lasting.variance = NAN;
}

/* Summed over the rows of slopes. The missing features' covariance, given the others, is the inverse of their part of
 * the precision. */
static double gap_variance(Filler *filler, Gap *gap) {
    if (!isnan(gap->variance))
        return gap->variance;
    gap->variance = 0;
    for (size_t start = 0; start < filler->slopes.count; start += filler->width) {
        for (size_t i = 0; i < gap->count; i++)
            filler->solution[i] = filler->slopes.items[start + gap->missing[i]];
        cholesky_forward(gap->factor, gap->count, gap->count, filler->solution);
        gap->variance += vector_dot(filler->solution, filler->solution, gap->count);
    }
    return gap->variance;
}

double filler_added_variance(Filler *filler, const double *features) {
    if (!filler->slopes.count || !find_gap(filler, features, filler->width, &filler->present))
        return 0;
    return gap_variance(filler, &filler->present) * (double)filler->width / (double)filler->slopes.count;
}

double filler_lost_share(Filler *filler, const double *features, size_t inputs) {
    if (!(filler->model_variance > 0) || !find_gap(filler, features, inputs, &filler->lasting))
        return 0;
    return gap_variance(filler, &filler->lasting) / filler->model_variance;
}
