#include "models/causes/usual.h"

#include <math.h>

#include "models/linear_algebra.h"
#include "models/statistics.h"

/* Long enough that a bad week does not move a median, and short enough to follow recipes and seasons. */
static const Duration RECENT = 60 * DAY;
enum { MOST_ROWS = 360, FEWEST_ROWS = 20 };

/* Inputs are one group if their mean correlation is this high, after taking off so many standard errors. */
static const double TOGETHER = 0.65, STANDARD_ERRORS = 1.5;

/* In standard errors: a product's level, or a correlation, that is this far out is no chance. */
static const double CLEARLY_APART = 3;

/* In deviations: no single change counts for more in a correlation. */
static const double LARGEST_CHANGE = 3;

static bool is_recent(const Usual *usual, size_t row) {
    const Time time = usual->rows->observations[row].time;
    return time == NO_TIME || time >= usual->recent_from;
}

/* The recent rows, each with the number of its product among them. */
typedef struct {
    size_t rows[MOST_ROWS], product_of[MOST_ROWS];
    size_t count, products;
} Sample;

static Sample recent_sample(const Usual *usual) {
    Sample sample = {0};
    ProductId ids[MOST_ROWS];
    for (size_t row = usual->rows->count; row-- > 0 && sample.count < MOST_ROWS;) {
        if (sample.count >= 3 * FEWEST_ROWS && !is_recent(usual, row))
            continue;
        size_t product = 0;
        ids[sample.products] = usual->rows->observations[row].product;
        while (ids[product] != ids[sample.products])
            product++;
        sample.products += product == sample.products;
        sample.product_of[sample.count] = product;
        sample.rows[sample.count++] = row;
    }
    return sample;
}

/* A one-way analysis of variance. The values become their differences from their product's mean. */
static InputSummary analyse(const Sample *sample, double *values) {
    InputSummary summary = {.level = median_of(values, sample->count),
                            .deviation = deviation_of(values, sample->count)};
    double sums[MOST_ROWS] = {0}, counts[MOST_ROWS] = {0}, known = 0, products = 0, squared_counts = 0, squares = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (!isnan(values[i])) {
            sums[sample->product_of[i]] += values[i];
            counts[sample->product_of[i]]++;
            known++;
        }
    for (size_t product = 0; product < sample->products; product++) {
        products += counts[product] > 0;
        squared_counts += counts[product] * counts[product];
    }
    for (size_t i = 0; i < sample->count; i++)
        if (!isnan(values[i])) {
            values[i] -= sums[sample->product_of[i]] / counts[sample->product_of[i]];
            squares += values[i] * values[i];
        }
    summary.within = known > products ? squares / (known - products) : 0;
    const double total = summary.deviation * summary.deviation * (known - 1);
    summary.between =
        products > 1 ? fmax((total - (known - 1) * summary.within) / (known - squared_counts / known), 0) : (double)NAN;
    return summary;
}

/* Changes from row to row, of unit length. Unlike levels, they do not tie together inputs that only share a season or
 * a bad week. */
static void take_changes(const double *residuals, size_t count, double within, double *changes) {
    const double largest = LARGEST_CHANGE * sqrt(2 * within);
    for (size_t i = 1; i < count; i++) {
        const double change = residuals[i] - residuals[i - 1];
        changes[i] = isnan(change) ? 0 : CLAMP(change, -largest, largest);
    }
    const double length = sqrt(vector_dot(changes, changes, count));
    for (size_t i = 0; length > 0 && i < count; i++)
        changes[i] /= length;
}

/* Each input joins the earlier group that it is most like. */
static void form_groups(Usual *usual, const double *changes, size_t count, double freedom) {
    const double least = freedom > 1 ? tanh(atanh(TOGETHER) + STANDARD_ERRORS / sqrt(freedom)) : (double)INFINITY;
    InputSummary *inputs = usual->inputs;
    for (size_t input = 0; input < usual->rows->layout.inputs; input++) {
        inputs[input].leader = input;
        inputs[input].next = NONE;
        double best = least;
        size_t tail = NONE;
        for (size_t leader = 0; leader < input; leader++) {
            if (inputs[leader].leader != leader)
                continue;
            double sum = 0, members = 0;
            size_t last = leader;
            for (size_t i = leader; i != NONE; last = i, i = inputs[i].next, members++)
                sum += (inputs[i].opposed ? -1 : 1) * vector_dot(changes + i * count, changes + input * count, count);
            if (fabs(sum) / members > best) {
                best = fabs(sum) / members;
                tail = last;
                inputs[input].leader = leader;
                inputs[input].opposed = sum < 0;
            }
        }
        if (tail != NONE)
            inputs[tail].next = input;
    }
}

Usual *usual_create(const TrainingRows *rows) {
    const size_t inputs = rows->layout.inputs;
    Usual *usual = memory_zeroed(1, sizeof(Usual) + inputs * sizeof(InputSummary));
    usual->rows = rows;
    usual->recent_from = NO_TIME;
    for (size_t row = 0; row < rows->count; row++)
        usual->recent_from = MAX(usual->recent_from, rows->observations[row].time - RECENT);
    const Sample sample = recent_sample(usual);
    usual->sampled = sample.count;
    double values[MOST_ROWS];
    double *changes = usual->changes = NEW(double, (inputs * sample.count));
    for (size_t input = 0; input < inputs; input++) {
        for (size_t i = 0; i < sample.count; i++)
            values[i] = row_features(rows, sample.rows[i])[input];
        usual->inputs[input] = analyse(&sample, values);
        take_changes(values, sample.count, usual->inputs[input].within, changes + input * sample.count);
    }
    form_groups(usual, changes, sample.count, (double)sample.count - (double)sample.products - 3);
    for (size_t i = 0; i < sample.count; i++)
        values[i] = rows->observations[sample.rows[i]].value;
    usual->scatter = sqrt(analyse(&sample, values).within);
    return usual;
}

void usual_destroy(Usual *usual) {
    if (!usual)
        return;
    free(usual->changes);
    free(usual);
}

double usual_correlation(const Usual *usual, size_t leader, size_t other) {
    const InputSummary *inputs = usual->inputs;
    const size_t count = usual->sampled;
    double sum = 0, pairs = 0;
    for (size_t i = leader; i != NONE; i = inputs[i].next)
        for (size_t j = other; j != NONE; j = inputs[j].next, pairs++)
            sum += (inputs[i].opposed == inputs[j].opposed ? 1 : -1) *
                   vector_dot(usual->changes + i * count, usual->changes + j * count, count);
    return fabs(sum / pairs) > CLEARLY_APART / sqrt((double)count) ? sum / pairs : 0;
}

/* A product's own median, drawn towards that of all products as far as its few rows leave room for. */
static double level_from(const InputSummary *input, const double *values, size_t count) {
    double known = 0;
    for (size_t i = 0; i < count; i++)
        known += !isnan(values[i]);
    if (known == 0)
        return input->between <= input->within / 2 ? input->level : (double)NAN;
    const double own = median_of(values, count), error = input->within / known;
    if (isnan(input->between) || !(fabs(input->level - own) < CLEARLY_APART * sqrt(error)))
        return own;
    return own + (input->level - own) * error / (error + input->between);
}

void usual_levels(const Usual *usual, ProductId product, double *levels) {
    const TrainingRows *rows = usual->rows;
    size_t chosen[MOST_ROWS], count = 0;
    for (size_t row = rows->count; row-- > 0 && count < MOST_ROWS;)
        if (row_is_of(rows, row, product) && (count < FEWEST_ROWS || is_recent(usual, row)))
            chosen[count++] = row;
    double values[MOST_ROWS];
    for (size_t input = 0; input < rows->layout.inputs; input++) {
        for (size_t i = 0; i < count; i++)
            values[i] = row_features(rows, chosen[i])[input];
        levels[input] = level_from(&usual->inputs[input], values, count);
    }
}
