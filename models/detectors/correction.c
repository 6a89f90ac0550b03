#include "models/detectors/correction.h"

#include <math.h>

#include "models/dataset.h"
#include "models/detectors/normal_equations.h"
#include "models/linear_algebra.h"
#include "models/statistics.h"

/* Of running: what a case is compared with, what the level averages, and what the slopes remember. */
static const Duration RECENT = 10 * DAY;
static const Duration LEVEL_MEMORY = 30 * DAY;
static const Duration SLOPE_MEMORY = 365 * DAY;

/* A stronger ridge, which suits a fortnight, fades to this as the seasons begin to show. */
static const Duration LASTING_PRIOR = 2 * DAY;

/* In units from the centre: where a slope may change, and the furthest that an input counts. */
static const double KNEE = 1.5, FURTHEST = 12;

/* A change under this fraction of a reading is small, however still the reading stood. */
static const double SMALLEST_UNIT = 0.01;

enum { TERMS_OF_A_LINE = 3, TERMS_OF_AN_INPUT = TERMS_OF_A_LINE + 1 + LAG_MEANS, MOST_INPUTS = 32 };

/* Each is a case long. The centres and units are the inputs', and then the target's. */
typedef enum { CENTRES, UNITS, PERIOD_MEAN, RECENT_MEAN, LEVEL_MEAN, SLOPES, PRODUCTS } Part;

struct Correction {
    size_t inputs;
    double prior;     /* in seconds */
    double seconds;   /* of all cases */
    double numbers[]; /* the parts; the products are weighted by seconds */
};

/* Further inputs get no terms, which bounds the work. */
static size_t inputs_used(size_t inputs) {
    return MIN(inputs, MOST_INPUTS);
}

static size_t case_size(size_t inputs) {
    return inputs_used(inputs) * TERMS_OF_AN_INPUT + TERMS_OF_A_LINE + LAG_MEANS + 1;
}

static size_t number_count(size_t inputs) {
    const size_t size = case_size(inputs);
    return PRODUCTS * size + products_count(size);
}

#define PART(correction, part) ((correction)->numbers + (part)*case_size((correction)->inputs))

static Correction *allocate(size_t inputs) {
    Correction *correction = memory_zeroed(1, sizeof *correction + number_count(inputs) * sizeof(double));
    correction->inputs = inputs;
    return correction;
}

Correction *correction_create(const TrainingRows *rows, Duration prior) {
    Correction *correction = allocate(rows->layout.inputs);
    correction->prior = duration_seconds(prior);
    const size_t used = inputs_used(correction->inputs);
    AUTO_FREE double *values = NEW(double, rows->count);
    for (size_t i = 0; i <= used; i++) {
        for (size_t row = 0; row < rows->count; row++)
            values[row] = i < used ? row_features(rows, row)[i] : rows->observations[row].value;
        const double centre = mean_of(values, rows->count);
        PART(correction, CENTRES)[i] = centre;
        PART(correction, UNITS)[i] = fmax(fmax(deviation_of(values, rows->count), SMALLEST_UNIT * fabs(centre)), 1e-9);
    }
    return correction;
}

Correction *correction_copy(const Correction *correction) {
    return memory_copy(correction, 1, sizeof *correction + number_count(correction->inputs) * sizeof(double));
}

size_t correction_inputs(const Correction *correction) {
    return correction->inputs;
}

size_t correction_case_size(const Correction *correction) {
    return case_size(correction->inputs);
}

static double standardised(const Correction *correction, size_t column, double value) {
    const double units = (value - PART(correction, CENTRES)[column]) / PART(correction, UNITS)[column];
    return isnan(units) ? 0 : CLAMP(units, -FURTHEST, FURTHEST);
}

static double *bent_line(double units, double *terms) {
    *terms++ = units;
    *terms++ = fmax(units - KNEE, 0);
    *terms++ = fmin(units + KNEE, 0);
    return terms;
}

void correction_terms(const Correction *correction, const double *inputs, double expected, const LagMeans *lags,
                      double *terms) {
    const size_t used = inputs_used(correction->inputs);
    const double *usual_idle = PART(correction, PERIOD_MEAN) + used * TERMS_OF_AN_INPUT + TERMS_OF_A_LINE;
    const double level = standardised(correction, used, expected);
    for (size_t i = 0; i < used; i++) {
        /* A missing input has no terms, as the model's value rests on a guess of it. */
        const bool known = isfinite(inputs[i]);
        const double now = known ? standardised(correction, i, inputs[i]) : 0;
        terms = bent_line(now, terms);
        *terms++ = now * level / 2;
        for (size_t lag = 0; lag < LAG_MEANS; lag++)
            *terms++ = lags && known ? standardised(correction, i, lags->means[i * LAG_MEANS + lag]) - now : 0;
    }
    terms = bent_line(level, terms);
    for (size_t lag = 0; lag < LAG_MEANS; lag++)
        *terms++ = lags ? 4 * lags->idle[lag] : usual_idle[lag];
}

double correction_value(const Correction *correction, const double *terms) {
    const double *slopes = PART(correction, SLOPES), *usual = PART(correction, PERIOD_MEAN);
    double value = 0;
    for (size_t i = 0, count = case_size(correction->inputs) - 1; i < count; i++)
        value += slopes[i] * (terms[i] - usual[i]);
    return value;
}

static void follow(double *mean, const double *values, size_t count, double share) {
    for (size_t i = 0; i < count; i++)
        mean[i] += share * (values[i] - mean[i]);
}

void correction_add(Correction *correction, const double *mean_case, Duration length, bool in_period) {
    const size_t size = case_size(correction->inputs);
    const double seconds = duration_seconds(length), fading = exp(-(double)length / (double)SLOPE_MEMORY);
    correction->seconds += seconds;
    const double of_all = seconds / correction->seconds;
    double *recent = PART(correction, RECENT_MEAN);
    follow(recent, mean_case, size, fmax(of_all, -expm1(-(double)length / (double)RECENT)));
    AUTO_FREE double *departures = COPY(mean_case, size);
    vector_add_scaled(departures, -1, recent, size);
    products_add(PART(correction, PRODUCTS), departures, size, seconds, fading);
    if (!in_period && correction->prior > duration_seconds(LASTING_PRIOR))
        correction->prior *= exp(-(double)length / (double)RECENT);
    if (in_period)
        follow(PART(correction, PERIOD_MEAN), mean_case, size, of_all);
    follow(PART(correction, LEVEL_MEAN), mean_case, size,
           in_period ? of_all : -expm1(-(double)length / (double)LEVEL_MEMORY));
}

void correction_solve(Correction *correction) {
    products_solve(PART(correction, PRODUCTS), case_size(correction->inputs), correction->prior,
                   PART(correction, SLOPES));
}

static double left_unexplained(const Correction *correction, const double *mean_case) {
    return mean_case[case_size(correction->inputs) - 1] - correction_value(correction, mean_case);
}

double correction_level(const Correction *correction) {
    return left_unexplained(correction, PART(correction, LEVEL_MEAN));
}

/* A fading mean lags a steady creep by its memory, so two of them give the present. */
double correction_present_level(const Correction *correction) {
    const double recent = left_unexplained(correction, PART(correction, RECENT_MEAN));
    return recent + (recent - correction_level(correction)) * (double)RECENT / (double)(LEVEL_MEMORY - RECENT);
}

size_t correction_change_count(const Correction *correction) {
    return inputs_used(correction->inputs) + 4;
}

double correction_changes(const Correction *correction, const double *from, const double *to, double *changes) {
    const size_t used = inputs_used(correction->inputs), residual = case_size(correction->inputs) - 1;
    const double unit = PART(correction, UNITS)[used];
    for (size_t i = 0; i <= used; i++)
        changes[i] = to[i * TERMS_OF_AN_INPUT] - from[i * TERMS_OF_AN_INPUT];
    changes[used + 1] = (correction_value(correction, to) - correction_value(correction, from)) / unit;
    changes[used + 2] = (left_unexplained(correction, from) - correction_level(correction)) / unit;
    changes[used + 3] = (to[residual] - from[residual]) / unit;
    return unit;
}

json_t *correction_to_json(const Correction *correction) {
    return json_pack("{sI sf sf so}", "inputs", (json_int_t)correction->inputs, "prior", correction->prior, "seconds",
                     correction->seconds, "numbers",
                     json_from_numbers(correction->numbers, number_count(correction->inputs)));
}

Correction *correction_from_json(const json_t *json) {
    const int64_t inputs = json_get_integer(json, "inputs", -1);
    if (inputs < 0 || inputs > DATASET_MAX_INPUTS)
        return NULL;
    AUTO(Correction) correction = allocate((size_t)inputs);
    correction->prior = fmax(json_get_number(json, "prior"), 1);
    correction->seconds = fmax(json_get_number(json, "seconds"), 0);
    return json_to_numbers(json_object_get(json, "numbers"), correction->numbers, number_count(correction->inputs))
               ? TAKE(correction)
               : NULL;
}
