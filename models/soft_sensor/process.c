#include "models/soft_sensor/process.h"

#include "models/linear_algebra.h"
#include "models/soft_sensor/columns.h"
#include "models/statistics.h"

/* In deviations. */
#define STRONGEST_PULL 3.0

/* The variance of the offset of a product that tuning never saw: it may differ as much as all results do. */
#define NEW_PRODUCT_OFFSET 1.0

/* The lightest features, which together have this share of the weight, are not read. */
#define UNREAD_SHARE 0.002

/* A variance stands while the material stays this close, in shares of the shorter time scale and of that variance. */
#define STANDING_TIME 0.005
#define STANDING_SHIFT 0.03

typedef enum {
    NORMS,
    TIMES,
    REPORTED,
    PRODUCTS,
    WHITENED, /* inverse(L) targets */
    SOLUTION, /* inverse(L L') targets, of the first `solved` rows */
    FOUNDING_SOLUTION,
    DOTS, /* this and the next two are of the material in hand */
    COVARIANCES,
    MOVING,
    AGE_SPACE,
    COLUMN_COUNT = AGE_SPACE + 4,
} Column;

typedef struct {
    size_t index;
    double gain; /* the root of its weight */
} Feature;

/* Where process_follow() last worked the variance out. */
typedef struct {
    size_t rows;
    double time, product, *point;
    double variance;
} Anchor;

struct Process {
    Anchor anchor;
    Lens *lens;
    Kernel *kernel;
    ARRAY(Feature) read;      /* the features that matter */
    double *standard, *point; /* the material in hand: all its features, and the weighted ones that are read */
    size_t count, capacity, founding, solved;
    double *columns;
    float *features; /* weighted, in columns too */
    float *factor;   /* L, its rows packed end to end */
};

static double *column(const Process *process, size_t which) {
    return process->columns + which * process->capacity;
}

static float *feature_column(const Process *process, size_t which) {
    return process->features + which * process->capacity;
}

static float *factor_row(const Process *process, size_t row) {
    return process->factor + row * (row + 1) / 2;
}

static void *widen(void *table, size_t columns, size_t used_bytes, size_t old_bytes, size_t new_bytes) {
    char *wider = memory_zeroed(columns, new_bytes);
    for (size_t i = 0; used_bytes && i < columns; i++)
        memcpy(wider + i * new_bytes, (char *)table + i * old_bytes, used_bytes);
    free(table);
    return wider;
}

static void make_room(Process *process, size_t capacity) {
    const size_t used = process->count, old = process->capacity;
    process->columns =
        widen(process->columns, COLUMN_COUNT, used * sizeof(double), old * sizeof(double), capacity * sizeof(double));
    process->features = widen(process->features, process->read.count, used * sizeof(float), old * sizeof(float),
                              capacity * sizeof(float));
    process->capacity = capacity;
    RESIZE(process->factor, capacity * (capacity + 1) / 2);
}

static void store_factor_row(Process *process, size_t row, const double *entries) {
    float *stored = factor_row(process, row);
#pragma omp simd
    for (size_t i = 0; i <= row; i++)
        stored[i] = (float)entries[i];
}

static bool holds_product(const Process *process, size_t rows, double product) {
    for (size_t row = rows; row-- > 0;)
        if (column(process, PRODUCTS)[row] == product)
            return true;
    return false;
}

bool process_knows_product(const Process *process, double product) {
    return holds_product(process, process->count, product);
}

/* Takes the material in hand, and returns its norm. */
static double take_material(Process *process, const Material *material) {
    lens_features(process->lens, material->features, process->standard);
    for (size_t i = 0; i < process->read.count; i++)
        process->point[i] = (float)(process->standard[process->read.items[i].index] * process->read.items[i].gain);
    return vector_dot(process->point, process->point, process->read.count);
}

static void place_row(Process *process, size_t row, const Material *material, double reported) {
    column(process, NORMS)[row] = take_material(process, material);
    column(process, TIMES)[row] = material->time;
    column(process, REPORTED)[row] = reported;
    column(process, PRODUCTS)[row] = material->product;
    for (size_t i = 0; i < process->read.count; i++)
        feature_column(process, i)[row] = (float)process->point[i];
}

/* Fills COVARIANCES and MOVING for the first `rows` from their dot products with the material; returns its variance. */
EVERY_WIDTH static double relate(Process *process, const Material *material, double norm, const double *dots,
                                 size_t rows) {
    const Kernel *kernel = process->kernel;
    const Ages ages = kernel_ages(kernel, column(process, TIMES), rows, material->time, column(process, AGE_SPACE));
    const double *norms = column(process, NORMS), *products = column(process, PRODUCTS);
    double *restrict covariances = column(process, COVARIANCES), *restrict moving = column(process, MOVING);
    const double offset = kernel->scales[OFFSET] +
                          (holds_product(process, process->founding, material->product) ? 0 : NEW_PRODUCT_OFFSET);
    const double product = material->product;
#pragma omp simd
    for (size_t row = 0; row < rows; row++) {
        const Terms terms =
            kernel_terms(kernel->scales, dots[row], fabs(norm + norms[row] - 2 * dots[row]), &ages, row);
        moving[row] = terms.wander + terms.regime;
        covariances[row] = terms_steady(terms) + moving[row] + (products[row] == product ? offset : 0);
    }
    return kernel_variance(kernel, norm) + offset;
}

static double compare(Process *process, const Material *material, size_t rows) {
    const double norm = take_material(process, material);
    double *dots = column(process, DOTS);
    floats_combine(process->features, process->capacity, process->read.count, process->point, rows, dots);
    return relate(process, material, norm, dots, rows);
}

/* Four rows at a time, so that no sum waits for its last addition. */
static void substitute_forward(const Process *process, size_t rows, double *vector) {
    for (size_t first = 0; first < rows; first += 4) {
        const float *entries[4];
        double dots[4];
        for (size_t i = 0; i < 4; i++)
            entries[i] = factor_row(process, MIN(first + i, rows - 1));
        floats_four_dots(entries, vector, first, dots);
        for (size_t i = 0, row = first; i < 4 && row < rows; i++, row++) {
            for (size_t near = first; near < row; near++)
                dots[i] += entries[i][near] * vector[near];
            vector[row] = (vector[row] - dots[i]) / entries[i][row];
        }
    }
}

static const double *solution_for(Process *process, size_t rows) {
    double *solution = column(process, SOLUTION);
    if (process->solved == rows)
        return solution;
    memcpy(solution, column(process, WHITENED), rows * sizeof *solution);
    for (size_t row = rows; row-- > 0;) {
        const float *entries = factor_row(process, row);
        solution[row] /= entries[row];
        floats_add_scaled(solution, -solution[row], entries, row);
    }
    process->solved = rows;
    return solution;
}

static void choose_features(Process *process, size_t width) {
    const double *weights = process->kernel->weights;
    AUTO_FREE double *sorted = COPY(weights, width);
    sort_numbers(sorted, width);
    size_t lightest = 0;
    for (double spare = UNREAD_SHARE * mean_of(sorted, width) * (double)width; spare > sorted[lightest];)
        spare -= sorted[lightest++];
    for (size_t i = 0; i < width; i++)
        if (process->lens->gains[i] > 0 && weights[i] >= sorted[lightest])
            PUSH(process->read, (Feature){i, sqrt(weights[i])});
}

static double *all_dots(const Process *process) {
    const size_t size = process->read.count * process->count;
    AUTO_FREE double *features = NEW(double, size);
    floats_add_scaled(features, 1, process->features, size);
    double *dots = memory_resize(NULL, process->count * process->count, sizeof *dots);
    gram_matrix(features, process->read.count, process->count, dots);
    return dots;
}

static bool factor_rows(Process *process, const Dataset *rows, double jitter) {
    const size_t count = rows->rows;
    AUTO_FREE double *matrix = all_dots(process);
    for (size_t row = 0; row < count; row++) {
        const Material material = evidence_material(rows, row);
        double *entries = matrix + row * count;
        entries[row] = relate(process, &material, column(process, NORMS)[row], entries, row) +
                       evidence_results(rows)[row].distrust + jitter;
        memcpy(entries, column(process, COVARIANCES), row * sizeof *entries);
    }
    if (!cholesky_factor(matrix, count, count))
        return false;
    for (size_t row = 0; row < count; row++)
        store_factor_row(process, row, matrix + row * count);
    return true;
}

Process *process_create(const Layout *layout, View view, const Kernel *kernel, const Dataset *rows) {
    const size_t width = layout_features(layout);
    Process *process = NEW(Process, 1);
    *process = (Process){.lens = lens_create(layout, view, rows),
                         .kernel = memory_copy(kernel, 1, sizeof *kernel + width * sizeof(double)),
                         .standard = NEW(double, width),
                         .point = NEW(double, width),
                         .anchor.point = NEW(double, width),
                         .founding = rows->rows};
    choose_features(process, width);
    make_room(process, rows->rows);
    process->count = rows->rows;
    for (size_t row = 0; row < rows->rows; row++) {
        const Material material = evidence_material(rows, row);
        place_row(process, row, &material, evidence_results(rows)[row].reported);
        column(process, WHITENED)[row] = lens_target(process->lens, evidence_results(rows)[row].value);
    }
    /* Rounding can spoil the matrix when the scales are far apart; more noise always mends it. */
    for (double jitter = 0; !factor_rows(process, rows, jitter) && isfinite(jitter);)
        jitter = MAX(1000 * jitter, NOISE_FLOOR);
    substitute_forward(process, rows->rows, column(process, WHITENED));
    memcpy(column(process, FOUNDING_SOLUTION), solution_for(process, rows->rows), rows->rows * sizeof(double));
    return process;
}

void process_destroy(Process *process) {
    if (!process)
        return;
    lens_destroy(process->lens);
    free(process->kernel);
    free(process->read.items);
    free(process->standard);
    free(process->point);
    free(process->anchor.point);
    free(process->columns);
    free(process->features);
    free(process->factor);
    free(process);
}

/* What is left of `variance` given the first `rows`; turns COVARIANCES into inverse(L) times them. */
static double unexplained(Process *process, double variance, size_t rows) {
    double *covariances = column(process, COVARIANCES);
    substitute_forward(process, rows, covariances);
    return fmax(variance - vector_dot(covariances, covariances, rows), NOISE_FLOOR);
}

static double excess_pull(double deviations) {
    return fmax(fabs(deviations) / STRONGEST_PULL - 1, 0);
}

void process_add(Process *process, const Material *material, const Verified *result) {
    const size_t row = process->count;
    if (row == process->capacity)
        make_room(process, row + 32);
    double variance = unexplained(process, compare(process, material, row), row) + result->distrust;
    double *entries = column(process, COVARIANCES);
    const double surprise =
        lens_target(process->lens, result->value) - vector_dot(entries, column(process, WHITENED), row);
    variance *= 1 + excess_pull(surprise / sqrt(variance));
    entries[row] = sqrt(variance);
    store_factor_row(process, row, entries);
    column(process, WHITENED)[row] = surprise / entries[row];
    place_row(process, row, material, result->reported);
    process->count++;
}

double process_distrust(const Process *process, size_t row) {
    const double deviation = factor_row(process, row)[row];
    return deviation * deviation * excess_pull(column(process, WHITENED)[row]);
}

size_t process_known_at(const Process *process, double time) {
    size_t known = process->count;
    while (known && column(process, REPORTED)[known - 1] > time)
        known--;
    return known;
}

/* After compare(). It is the root of the value if the lens is rooted. */
static double viewed_value(Process *process, size_t rows) {
    const double standard = vector_dot(column(process, COVARIANCES), solution_for(process, rows), rows);
    return process->lens->target_mean + process->lens->target_deviation * standard;
}

double process_value(Process *process, const Material *material) {
    compare(process, material, process->count);
    const double viewed = viewed_value(process, process->count);
    return process->lens->rooted ? viewed * fabs(viewed) : viewed;
}

static Forecast sharp_forecast(const Lens *lens, double mean, double standard_variance) {
    const double variance = standard_variance * lens->target_deviation * lens->target_deviation;
    if (!lens->rooted)
        return (Forecast){.value = mean, .deviation = sqrt(variance)};
    return (Forecast){.value = mean * fabs(mean) + variance,
                      .deviation = sqrt(4 * mean * mean * variance + 2 * variance * variance)};
}

static Forecast smooth_forecast(Process *process, double product, size_t rows) {
    const double *solution = solution_for(process, rows), unit = process->lens->target_deviation;
    double pull = 0;
    for (size_t row = 0; row < rows; row++)
        pull += (column(process, PRODUCTS)[row] == product) * solution[row];
    const double offset =
        process->kernel->scales[OFFSET] + (holds_product(process, process->founding, product) ? 0 : NEW_PRODUCT_OFFSET);
    Forecast forecast = {.value = viewed_value(process, rows),
                         .moving = unit * vector_dot(column(process, MOVING), solution, rows),
                         .offset = unit * offset * pull};
    if (rows > process->founding)
        forecast.bias =
            forecast.value - process->lens->target_mean -
            unit * vector_dot(column(process, COVARIANCES), column(process, FOUNDING_SOLUTION), process->founding);
    return forecast;
}

Forecast process_forecast(Process *process, const Material *material, size_t known) {
    const size_t rows = MIN(known, process->count);
    const double variance = compare(process, material, rows);
    if (process->lens->view == VIEW_SMOOTH)
        return smooth_forecast(process, material->product, rows);
    const double left = unexplained(process, variance, rows);
    const double mean = vector_dot(column(process, COVARIANCES), column(process, WHITENED), rows);
    return sharp_forecast(process->lens, process->lens->target_mean + process->lens->target_deviation * mean, left);
}

/* `shift` bounds the variance of the difference between the two places, before any result is known. */
static bool is_near_anchor(const Process *process, const Material *material) {
    const Anchor *anchor = &process->anchor;
    const double *scales = process->kernel->scales;
    double distance = 0;
    for (size_t i = 0; i < process->read.count; i++)
        distance += (process->point[i] - anchor->point[i]) * (process->point[i] - anchor->point[i]);
    const double shift =
        distance * (scales[LINEAR] + 2 * scales[CURVE] * scales[CURVE_RATE] + 2 * scales[REGIME] * scales[REGIME_RATE]);
    return anchor->rows == process->count && anchor->product == material->product &&
           fabs(material->time - anchor->time) < STANDING_TIME * fmin(scales[WANDER_TIME], scales[REGIME_TIME]) &&
           shift < STANDING_SHIFT * anchor->variance;
}

Forecast process_follow(Process *process, const Material *material) {
    Anchor *anchor = &process->anchor;
    const double variance = compare(process, material, process->count), mean = viewed_value(process, process->count);
    if (!is_near_anchor(process, material)) {
        *anchor = (Anchor){process->count, material->time, material->product, anchor->point,
                           unexplained(process, variance, process->count)};
        memcpy(anchor->point, process->point, process->read.count * sizeof *anchor->point);
    }
    return sharp_forecast(process->lens, mean, anchor->variance);
}

void process_slopes(Process *process, const Material *material, double *slopes) {
    const size_t rows = process->count;
    const Kernel *kernel = process->kernel;
    const Lens *lens = process->lens;
    compare(process, material, rows);
    const double unit = lens->target_deviation * (lens->rooted ? 2 * fabs(viewed_value(process, rows)) : 1);
    const double norm = vector_dot(process->point, process->point, process->read.count);
    const double *solution = solution_for(process, rows), *dots = column(process, DOTS);
    const Ages ages = kernel_ages(kernel, column(process, TIMES), rows, material->time, column(process, AGE_SPACE));
    double *by_dot = column(process, COVARIANCES), by_norm = 0;
    for (size_t row = 0; row < rows; row++) {
        const double distance = fabs(norm + column(process, NORMS)[row] - 2 * dots[row]);
        const Terms terms = kernel_terms(kernel->scales, dots[row], distance, &ages, row);
        const double by_distance = solution[row] * (terms.curve_slope + terms.regime_slope);
        by_dot[row] = solution[row] * kernel->scales[LINEAR] - 2 * by_distance;
        by_norm += by_distance;
    }
    memset(slopes, 0, layout_features(&lens->layout) * sizeof *slopes);
    for (size_t i = 0; i < process->read.count; i++) {
        const Feature feature = process->read.items[i];
        const double slope = floats_dot(feature_column(process, i), by_dot, rows) + 2 * by_norm * process->point[i];
        slopes[feature.index] = unit * slope * feature.gain * lens->gains[feature.index];
    }
}
