#include "daemon/cli/replay/verdict.h"

#include <math.h>

#include "models/columns.h"

/* A forecast from the lab alone is the mean of the product's last results, which may be drawn towards that of all
 * products, plus a share of how far the latest results of any product were from their own. The models do as much with
 * no sensor at all, so the estimate is held against whichever of these did best. */
static const size_t WINDOWS[] = {10, 40, 160};
static const double PRIOR_RESULTS[] = {0, 2};
static const double MEMORIES[] = {0.7, 2, 6, 18}; /* in gaps between results */
static const double DAMPINGS[] = {0.1, 0.4, 1.5, INFINITY};

enum {
    LEVELS = COUNT_OF(WINDOWS) * COUNT_OF(PRIOR_RESULTS),
    FORECASTS = LEVELS * COUNT_OF(MEMORIES) * COUNT_OF(DAMPINGS),
    LATEST = 40,
    FEWEST_COMPARED = 20,
    BLOCKS = 10,
};

/* For the blocks' 9 degrees of freedom. */
static const double STUDENT_95TH_PERCENTILE = 1.833;

/* Of the error. A gain under the first may come from a better use of the lab's results alone, and one under the second
 * is not worth a system. */
static const double LEAST_GAIN = 0.03, USEFUL_GAIN = 0.1;

typedef struct {
    ARRAY(double) values;
    double means[COUNT_OF(WINDOWS)];
} Record;

/* What the lab has reported so far. */
typedef struct {
    const JudgedResult *results;
    size_t known;
    double gap;
    Record all, *products;
} Lab;

static void record_add(Record *record, double value) {
    PUSH(record->values, value);
    for (size_t i = 0; i < COUNT_OF(WINDOWS); i++) {
        const size_t count = MIN(WINDOWS[i], record->values.count);
        record->means[i] = mean_of(record->values.items + record->values.count - count, count);
    }
}

static double level_of(const Lab *lab, size_t product, size_t level) {
    const size_t window = level % COUNT_OF(WINDOWS);
    const Record *own = &lab->products[product];
    const double count = (double)MIN(WINDOWS[window], own->values.count);
    const double prior = PRIOR_RESULTS[level / COUNT_OF(WINDOWS)];
    return (count * own->means[window] + prior * lab->all.means[window]) / (count + prior);
}

static void forecast(const Lab *lab, const JudgedResult *result, double *forecasts) {
    const size_t count = MIN(lab->known, LATEST);
    const JudgedResult *latest = lab->results + lab->known - count;
    for (size_t memory = 0; memory < COUNT_OF(MEMORIES); memory++) {
        double weights[LATEST], total = 0;
        for (size_t i = 0; i < count; i++)
            total += weights[i] = exp(-fabs((double)(result->made - latest[i].made)) / (MEMORIES[memory] * lab->gap));
        for (size_t level = 0; level < LEVELS; level++) {
            double sum = 0;
            for (size_t i = 0; i < count; i++)
                sum += weights[i] * (latest[i].value - level_of(lab, latest[i].product, level));
            for (size_t damping = 0; damping < COUNT_OF(DAMPINGS); damping++)
                *forecasts++ = level_of(lab, result->product, level) + sum / (total + DAMPINGS[damping]);
        }
    }
}

static int compare_made(const void *left, const void *right) {
    const JudgedResult *a = *(JudgedResult *const *)left, *b = *(JudgedResult *const *)right;
    return a->made != b->made ? (a->made > b->made) - (a->made < b->made) : (a > b) - (a < b);
}

/* Squared errors, summed over consecutive blocks of time. */
typedef struct {
    size_t compared;
    double estimate[BLOCKS], forecasts[FORECASTS][BLOCKS];
} Errors;

static double usual_gap(const JudgedResult *results, size_t count) {
    AUTO_FREE double *times = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        times[i] = (double)results[i].made;
    return fmax(median_gap_of(times, count), 1);
}

static void add_errors(Errors *errors, const Lab *lab, JudgedResult *result, size_t block) {
    double forecasts[FORECASTS];
    forecast(lab, result, forecasts);
    result->product_mean = level_of(lab, result->product, 0);
    errors->compared++;
    errors->estimate[block] += pow(result->estimate - result->value, 2);
    for (size_t i = 0; i < FORECASTS; i++)
        errors->forecasts[i][block] += pow(forecasts[i] - result->value, 2);
}

static void sum_errors(JudgedResult *results, size_t count, Errors *errors) {
    AUTO_FREE JudgedResult **by_time = NEW(JudgedResult *, count);
    size_t products = 0, estimated = 0, seen = 0;
    for (size_t i = 0; i < count; i++) {
        by_time[i] = &results[i];
        results[i].product_mean = NAN;
        products = MAX(products, results[i].product + 1);
        estimated += isnan(results[i].estimate) ? 0 : 1;
    }
    qsort(by_time, count, sizeof(JudgedResult *), compare_made);
    Lab lab = {.results = results, .gap = usual_gap(results, count), .products = NEW(Record, products)};
    for (size_t i = 0; i < count; i++) {
        JudgedResult *result = by_time[i];
        for (; &results[lab.known] < result && results[lab.known].reported <= result->made; lab.known++) {
            record_add(&lab.all, results[lab.known].value);
            record_add(&lab.products[results[lab.known].product], results[lab.known].value);
        }
        if (isnan(result->estimate))
            continue;
        const size_t block = seen++ * BLOCKS / estimated;
        if (lab.products[result->product].values.count)
            add_errors(errors, &lab, result, block);
    }
    for (size_t i = 0; i < products; i++)
        free(lab.products[i].values.items);
    free(lab.products);
    free(lab.all.values.items);
}

static double total_of(const double *blocks) {
    return BLOCKS * mean_of(blocks, BLOCKS);
}

/* Of the logarithm of the ratio of two RMSEs, by the jackknife. Whole blocks are left out, as neighbouring errors are
 * alike. */
static double standard_error(const double *errors, const double *others) {
    double ratios[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        ratios[i] = log((total_of(errors) - errors[i]) / (total_of(others) - others[i])) / 2;
    return deviation_of(ratios, BLOCKS) * (BLOCKS - 1) / sqrt(BLOCKS);
}

SensorGain sensor_gain(JudgedResult *results, size_t count) {
    AUTO_FREE Errors *errors = NEW(Errors, 1);
    sum_errors(results, count, errors);
    const double *best = errors->forecasts[0];
    for (size_t i = 1; i < FORECASTS; i++)
        best = total_of(errors->forecasts[i]) < total_of(best) ? errors->forecasts[i] : best;
    const double rmse = sqrt(total_of(errors->estimate) / (double)errors->compared);
    const double lab_alone = sqrt(total_of(best) / (double)errors->compared);
    const double ratio = errors->compared < FEWEST_COMPARED ? (double)NAN : rmse / lab_alone;
    const double spread = exp(STUDENT_95TH_PERCENTILE * standard_error(errors->estimate, best));
    return (SensorGain){errors->compared, rmse, lab_alone, 1 - ratio, 1 - ratio * spread, 1 - ratio / spread};
}

static json_t *finding_text(const char *finding, const SensorGain *gain) {
    if (!isfinite(gain->gain_low + gain->gain_high))
        return json_sprintf("%s: the lab's results hardly vary.", finding);
    return json_sprintf("%s: the error is %.0f%% %s the best that each product's recent results give (90%% interval of "
                        "the gain: %.0f%% to %.0f%%).",
                        finding, 100 * fabs(gain->gain), gain->gain > 0 ? "below" : "above", 100 * gain->gain_low,
                        100 * gain->gain_high);
}

static json_t *verdict_of(const SensorGain *gain) {
    static const char form[] = "{ss so}";
    if (gain->compared < FEWEST_COMPARED)
        return json_pack(form, "verdict", "too_few", "message",
                         json_sprintf("It cannot be told whether the sensors add anything: that takes %d lab results "
                                      "with an estimate, and there are %zu.",
                                      FEWEST_COMPARED, gain->compared));
    if (gain->gain_low > LEAST_GAIN)
        return json_pack(form, "verdict", "yes", "message",
                         finding_text("The sensors add to what the lab tells", gain));
    if (gain->gain_high >= USEFUL_GAIN)
        return json_pack(form, "verdict", "unclear", "message",
                         finding_text("It is not shown that the sensors add anything", gain));
    return json_pack(form, "verdict", "no", "message", finding_text("The sensors add nothing of use", gain));
}

json_t *sensor_verdict(const SensorGain *gain) {
    json_t *verdict = verdict_of(gain);
    json_object_update_new(
        verdict,
        json_pack("{sI so so so so so}", "compared", (json_int_t)gain->compared, "rmse", json_from_number(gain->rmse),
                  "rmse_lab_alone", json_from_number(gain->rmse_lab_alone), "gain", json_from_number(gain->gain),
                  "gain_low", json_from_number(gain->gain_low), "gain_high", json_from_number(gain->gain_high)));
    return verdict;
}
