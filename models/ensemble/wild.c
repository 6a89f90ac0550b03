#include "models/ensemble/wild.h"

#include <math.h>

#include "models/statistics.h"

/* A gap is wide if it is wider than the values on its near side, and than this many of their middle halves. Skewed
 * inputs thin out upwards, so one or two values up there must be this many widths away. */
#define WIDE_GAP 3.0

/* Values beyond a gap are a regular state of the input if they come in more stretches, and over this share of rows. */
enum { MOST_STRETCHES = 3 };
#define REGULAR_SHARE 0.02

/* In robust deviations: results that bear a far value out. */
#define UNUSUAL_RESULTS 3.0

/* A stretch of so many rows that still lasts is how the plant now runs, unless the gauge reads under this share of its
 * usual value. */
enum { LASTING_ROWS = 40 };
#define DEAD_SHARE 0.02

enum { FEWEST_VALUES = 8 };

typedef struct {
    TrainingRows *rows;
    size_t *by_product; /* the rows' numbers, with each product's together */
    double *scores;     /* for each row, its result's departure in robust deviations */
    double *departures; /* likewise, of the input in hand, in its units */
    double *space;
} Survey;

static int compare_products(const void *left, const void *right, void *rows) {
    const Observation *observations = ((const TrainingRows *)rows)->observations;
    const ProductId a = observations[*(const size_t *)left].product, b = observations[*(const size_t *)right].product;
    return (a > b) - (a < b);
}

/* Takes its product's median off each row's value. A product's only row has no departure. */
static void centre(const Survey *survey, double *values) {
    const Observation *observations = survey->rows->observations;
    const size_t *end = survey->by_product + survey->rows->count;
    for (const size_t *first = survey->by_product, *last = first; first < end; first = last) {
        for (; last < end && observations[*last].product == observations[*first].product; last++)
            survey->space[last - first] = values[*last];
        const double median = last - first > 1 ? median_of(survey->space, (size_t)(last - first)) : (double)NAN;
        for (const size_t *row = first; row < last; row++)
            values[*row] -= median;
    }
}

/* The middle half of the departures, and all that join it without a wide gap. */
static Extent joined_extent(const Survey *survey) {
    double *sorted = survey->space;
    size_t count = 0;
    for (size_t row = 0; row < survey->rows->count; row++)
        if (isfinite(survey->departures[row]))
            sorted[count++] = survey->departures[row];
    if (count < FEWEST_VALUES)
        return (Extent){-INFINITY, INFINITY};
    sort_numbers(sorted, count);
    size_t low = count / 4, high = count - 1 - count / 4;
    const double middle = sorted[high] - sorted[low];
    for (size_t before = NONE; before != high - low;) {
        before = high - low;
        const double width = sorted[high] - sorted[low];
        /* An input that mostly rests at one value has no width yet to judge a gap by. */
        const double gap = width > 0 ? fmax(width, WIDE_GAP * middle) * (middle > 0 ? 1 : WIDE_GAP) : (double)INFINITY;
        low -= low > 0 && sorted[low] - sorted[low - 1] <= gap;
        high += high + 1 < count && sorted[high + 1] - sorted[high] <= (high + 3 < count ? 1 : WIDE_GAP) * gap;
    }
    return (Extent){sorted[low], sorted[high]};
}

/* Whether the departures beyond that end, above it for a `side` of 1 and below for -1, are true values. */
static bool are_true(const Survey *survey, size_t input, double end, double side) {
    size_t count = 0, stretches = 0, last = NONE;
    for (size_t row = 0; row < survey->rows->count; row++)
        if (side * (survey->departures[row] - end) > 0) {
            stretches += last == NONE || row > last + 2;
            last = row;
            survey->space[count++] = survey->scores[row];
        }
    if (count >= LASTING_ROWS && last + 1 == survey->rows->count)
        return fabs(row_features(survey->rows, last)[input]) > DEAD_SHARE * fabs(survey->departures[last]);
    return (stretches > MOST_STRETCHES && (double)count > REGULAR_SHARE * (double)survey->rows->count) ||
           fabs(median_of(survey->space, count)) > UNUSUAL_RESULTS;
}

/* Windows also cover the time between the rows, so they are judged by the range of the values that are left. */
static void blank_windows(const Survey *survey, size_t input) {
    const TrainingRows *rows = survey->rows;
    for (size_t row = 0; row < rows->count; row++)
        survey->space[row] = row_features(rows, row)[input];
    const Extent sound = extent_of(survey->space, rows->count);
    for (size_t row = 0; sound.high > sound.low && row < rows->count; row++)
        for (size_t i = input + rows->layout.inputs; i < layout_width(&rows->layout); i += rows->layout.inputs)
            if (lies_outside(sound, row_features(rows, row)[i], 1))
                row_features(rows, row)[i] = NAN;
}

static WildValues blank_input(const Survey *survey, size_t input) {
    const TrainingRows *rows = survey->rows;
    for (size_t row = 0; row < rows->count; row++)
        survey->departures[row] = row_features(rows, row)[input];
    centre(survey, survey->departures);
    const Extent joined = joined_extent(survey);
    const Extent sound = {are_true(survey, input, joined.low, -1) ? -INFINITY : joined.low,
                          are_true(survey, input, joined.high, 1) ? INFINITY : joined.high};
    WildValues wild = {.worst = input};
    for (size_t row = 0; row < rows->count; row++)
        if (survey->departures[row] < sound.low || survey->departures[row] > sound.high) {
            wild.rows++;
            wild.example = row_features(rows, row)[input];
            for (size_t i = input; i < layout_width(&rows->layout); i += rows->layout.inputs)
                row_features(rows, row)[i] = NAN;
        }
    blank_windows(survey, input);
    return wild;
}

WildValues blank_wild_values(TrainingRows *rows) {
    AUTO_FREE size_t *by_product = NEW(size_t, rows->count);
    AUTO_FREE double *scores = training_rows_values(rows), *space = NEW(double, 2 * rows->count);
    const Survey survey = {rows, by_product, scores, space, space + rows->count};
    for (size_t row = 0; row < rows->count; row++)
        by_product[row] = row;
    qsort_r(by_product, rows->count, sizeof *by_product, compare_products, rows);
    centre(&survey, scores);
    const double deviation = robust_deviation_of(scores, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        scores[row] /= deviation;
    WildValues worst = {0};
    size_t inputs = 0;
    for (size_t input = 0; input < rows->layout.inputs; input++) {
        const WildValues wild = blank_input(&survey, input);
        inputs += wild.rows > 0;
        worst = wild.rows > worst.rows ? wild : worst;
    }
    worst.inputs = inputs;
    return worst;
}
