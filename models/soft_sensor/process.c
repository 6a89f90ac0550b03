#include "models/soft_sensor/process.h"

#include "models/linear_algebra.h"

/* In deviations. */
#define STRONGEST_PULL 3.0

/* The variance of the offset of a product that tuning never saw: it may differ as much as all results do. */
#define NEW_PRODUCT_OFFSET 1.0

/* A feature with less than this share of the mean weight is not read. */
#define LEAST_WEIGHT 0.003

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
    FEATURES = AGE_SPACE + 4,
} Column;

struct Process {
    Lens *lens;
    Kernel *kernel;
    ARRAY(size_t) read;       /* the features that matter */
    double *standard, *point; /* the material in hand: all its features, and the weighted ones that are read */
    size_t count, capacity, founding, solved;
    double *columns;
    double *factor; /* L, its rows packed end to end */
};

static double *column(const Process *process, size_t which) {
    return process->columns + which * process->capacity;
}

static double *factor_row(const Process *process, size_t row) {
    return process->factor + row * (row + 1) / 2;
}

static void make_room(Process *process, size_t capacity) {
    const size_t columns = FEATURES + process->read.count;
    double *wider = NEW(double, columns *capacity);
    for (size_t i = 0; process->count && i < columns; i++)
        memcpy(wider + i * capacity, column(process, i), process->count * sizeof *wider);
    free(process->columns);
    process->columns = wider;
    process->capacity = capacity;
    RESIZE(process->factor, capacity * (capacity + 1) / 2);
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
    for (size_t i = 0; i < process->read.count; i++) {
        const size_t feature = process->read.items[i];
        process->point[i] = process->standard[feature] * sqrt(process->kernel->weights[feature]);
    }
    return vector_dot(process->point, process->point, process->read.count);
}

static void place_row(Process *process, size_t row, const Material *material, double reported) {
    column(process, NORMS)[row] = take_material(process, material);
    column(process, TIMES)[row] = material->time;
    column(process, REPORTED)[row] = reported;
    column(process, PRODUCTS)[row] = material->product;
    for (size_t i = 0; i < process->read.count; i++)
        column(process, FEATURES + i)[row] = process->point[i];
}

/* Fills COVARIANCES and MOVING for the first `rows` from their dot products with the material; returns its variance. */
static double relate(Process *process, const Material *material, double norm, const double *dots, size_t rows) {
    const Kernel *kernel = process->kernel;
    const Ages ages = kernel_ages(kernel, column(process, TIMES), rows, material->time, column(process, AGE_SPACE));
    const double *norms = column(process, NORMS), *products = column(process, PRODUCTS);
    double *restrict covariances = column(process, COVARIANCES), *restrict moving = column(process, MOVING);
    const double offset = kernel->scales[OFFSET] +
                          (holds_product(process, process->founding, material->product) ? 0 : NEW_PRODUCT_OFFSET);
    for (size_t row = 0; row < rows; row++) {
        const Terms terms = kernel_terms(kernel, dots[row], fabs(norm + norms[row] - 2 * dots[row]), &ages, row);
        moving[row] = terms.wander + terms.regime;
        covariances[row] = terms_steady(&terms) + moving[row] + (products[row] == material->product) * offset;
    }
    return kernel_variance(kernel, norm) + offset;
}

static double compare(Process *process, const Material *material, size_t rows) {
    const double norm = take_material(process, material);
    double *dots = column(process, DOTS);
    memset(dots, 0, rows * sizeof *dots);
    for (size_t i = 0; i < process->read.count; i++)
        vector_add_scaled(dots, process->point[i], column(process, FEATURES + i), rows);
    return relate(process, material, norm, dots, rows);
}

static void substitute_forward(const Process *process, size_t rows, double *vector) {
    for (size_t row = 0; row < rows; row++) {
        const double *entries = factor_row(process, row);
        vector[row] = (vector[row] - vector_dot(entries, vector, row)) / entries[row];
    }
}

static const double *solution_for(Process *process, size_t rows) {
    double *solution = column(process, SOLUTION);
    if (process->solved == rows)
        return solution;
    memcpy(solution, column(process, WHITENED), rows * sizeof *solution);
    for (size_t row = rows; row-- > 0;) {
        const double *entries = factor_row(process, row);
        solution[row] /= entries[row];
        vector_add_scaled(solution, -solution[row], entries, row);
    }
    process->solved = rows;
    return solution;
}

static void choose_features(Process *process, size_t width) {
    double total = 0;
    for (size_t i = 0; i < width; i++)
        total += process->kernel->weights[i];
    for (size_t i = 0; i < width; i++)
        if (process->lens->gains[i] > 0 && process->kernel->weights[i] >= LEAST_WEIGHT * total / (double)width)
            PUSH(process->read, i);
}

static bool factor_rows(Process *process, const Dataset *rows, double jitter) {
    const size_t count = rows->rows;
    AUTO_FREE double *matrix = NEW(double, count *count);
    gram_matrix(column(process, FEATURES), process->read.count, count, matrix);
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
        memcpy(factor_row(process, row), matrix + row * count, (row + 1) * sizeof *matrix);
    return true;
}

Process *process_create(const Layout *layout, View view, const Kernel *kernel, const Dataset *rows) {
    const size_t width = layout_features(layout);
    Process *process = NEW(Process, 1);
    *process = (Process){.lens = lens_create(layout, view, rows),
                         .kernel = memory_copy(kernel, 1, sizeof *kernel + width * sizeof(double)),
                         .standard = NEW(double, width),
                         .point = NEW(double, width),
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
    free(process->columns);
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
        make_room(process, row + 64);
    double variance = unexplained(process, compare(process, material, row), row) + result->distrust;
    double *entries = memcpy(factor_row(process, row), column(process, COVARIANCES), row * sizeof *entries);
    const double surprise =
        lens_target(process->lens, result->value) - vector_dot(entries, column(process, WHITENED), row);
    variance *= 1 + excess_pull(surprise / sqrt(variance));
    entries[row] = sqrt(variance);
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

static Forecast sharp_forecast(Process *process, double prior_variance, size_t rows) {
    const Lens *lens = process->lens;
    const double variance = unexplained(process, prior_variance, rows) * pow(lens->target_deviation, 2);
    const double mean = lens->target_mean + lens->target_deviation * vector_dot(column(process, COVARIANCES),
                                                                                column(process, WHITENED), rows);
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
    return process->lens->view == VIEW_SHARP ? sharp_forecast(process, variance, rows)
                                             : smooth_forecast(process, material->product, rows);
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
        const Terms terms = kernel_terms(kernel, dots[row], distance, &ages, row);
        const double by_distance = solution[row] * (terms.curve_slope + terms.regime_slope);
        by_dot[row] = solution[row] * kernel->scales[LINEAR] - 2 * by_distance;
        by_norm += by_distance;
    }
    memset(slopes, 0, layout_features(&lens->layout) * sizeof *slopes);
    for (size_t i = 0; i < process->read.count; i++) {
        const size_t feature = process->read.items[i];
        const double slope = vector_dot(by_dot, column(process, FEATURES + i), rows) + 2 * by_norm * process->point[i];
        slopes[feature] = unit * slope * sqrt(kernel->weights[feature]) * lens->gains[feature];
    }
}
