#include "models/ensemble/gate.h"

#include "models/gp/gp.h"
#include "models/statistics.h"

/* Clearly worse is worse by this factor, and by this many standard errors. */
#define WORSE_FACTOR 1.2
#define WORSE_STANDARD_ERRORS 2.0

/* In RMSEs. */
#define CONTRADICTION 3.0

enum {
    FEWEST_TO_COMPARE = 5,
    FEWEST_OLDER = 20,
    MOST_HELD_OUT = 80,
    SHORTEST_RUN = 3,
    LASTING_RUN = 40,
    RESULTS_TO_RECOVER = 5,
};

ErrorComparison gate_compare(const double *before, const double *after, size_t count) {
    AUTO_FREE double *losses = NEW(double, count);
    ErrorComparison comparison = {0};
    for (size_t i = 0; i < count; i++)
        if (!isnan(before[i] + after[i])) {
            comparison.before += before[i] * before[i];
            comparison.after += after[i] * after[i];
            losses[comparison.count++] = fabs(after[i]) - fabs(before[i]);
        }
    const size_t pairs = comparison.count;
    comparison.before = pairs ? sqrt(comparison.before / (double)pairs) : NAN;
    comparison.after = pairs ? sqrt(comparison.after / (double)pairs) : NAN;
    /* Student's quantile for the same chance, to first order. */
    const double standard_errors = WORSE_STANDARD_ERRORS * (1 + 1.7 / fmax((double)pairs - 1, 1));
    comparison.clearly_worse =
        pairs >= FEWEST_TO_COMPARE && comparison.after > WORSE_FACTOR * comparison.before &&
        mean_of(losses, pairs) * sqrt((double)pairs) > standard_errors * deviation_of(losses, pairs);
    return comparison;
}

static bool is_new(const TrainingRows *rows, size_t row) {
    return rows->observations[row].admission != ROW_ADMITTED;
}

/* The errors, on the other rows, of a Gaussian process fitted to the flagged ones. Its terms in time count as noise, as
 * they could explain any run of results away. */
static double *errors_without_time(const GpParameters *smooth, const TrainingRows *rows, const bool *fitted) {
    AUTO_FREE GpCovariance *covariance = gp_covariance(smooth);
    double *scales = covariance->scales;
    scales[GP_NOISE] += scales[GP_DRIFT] + scales[GP_LOCAL] / 2;
    scales[GP_DRIFT] = covariance->walk = 0;
    scales[GP_LOCAL] /= 2;
    scales[GP_LOCAL_TIME] = INFINITY;
    AUTO(TrainingRows) training = training_rows_copy(rows, fitted);
    AUTO(Gp) gp = gp_create(GP_SMOOTH, covariance, training);
    double *errors = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        errors[row] = !fitted[row] && gp_knows_product(gp, query.product)
                          ? gp_predict(gp, &query, NEVER, DEVIATION_NONE).value - rows->observations[row].value
                          : (double)NAN;
    }
    return errors;
}

/* Marks the older rows but for an even sample, and returns how many older ones there are. */
static size_t hold_out_older(const TrainingRows *rows, bool *fitted) {
    size_t older = 0, seen = 0;
    for (size_t row = 0; row < rows->count; row++)
        older += !is_new(rows, row);
    const size_t stride = MAX(4, older / MOST_HELD_OUT);
    for (size_t row = 0; row < rows->count; row++)
        fitted[row] = !is_new(rows, row) && seen++ % stride != 0;
    return older;
}

static size_t find_contradictions(const TrainingRows *rows, const double *errors, bool *contradicts) {
    AUTO_FREE double *squares = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        squares[row] = is_new(rows, row) ? NAN : errors[row] * errors[row];
    const double bound = CONTRADICTION * sqrt(mean_of(squares, rows->count));
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        contradicts[row] = is_new(rows, row) && fabs(errors[row]) > bound;
        count += contradicts[row];
    }
    return count;
}

/* One in the newest few may be chance. */
static bool has_ended(const TrainingRows *rows, const bool *contradicts) {
    size_t count = 0;
    for (size_t row = rows->count - RESULTS_TO_RECOVER; row < rows->count; row++)
        count += contradicts[row];
    return count <= 1;
}

NewRowsTest gate_test_new_rows(const GpParameters *smooth, const TrainingRows *rows, bool *contradicts) {
    NewRowsTest test = {.verdict = NEW_ROWS_HARMLESS};
    AUTO_FREE bool *fitted = NEW(bool, rows->count);
    const size_t older = hold_out_older(rows, fitted);
    if (older < FEWEST_OLDER || rows->count == older)
        return test;
    AUTO_FREE double *before = errors_without_time(smooth, rows, fitted);
    test.contradicting = find_contradictions(rows, before, contradicts);
    const bool lasting = test.contradicting >= MIN(LASTING_RUN, older), ended = has_ended(rows, contradicts);
    if (!lasting && !ended)
        test.verdict = NEW_ROWS_SUSPECT;
    if (test.contradicting < SHORTEST_RUN)
        return test;
    for (size_t row = 0; row < rows->count; row++)
        fitted[row] |= is_new(rows, row);
    AUTO_FREE double *after = errors_without_time(smooth, rows, fitted);
    test.older = gate_compare(before, after, rows->count);
    if (test.older.clearly_worse)
        test.verdict = lasting ? NEW_ROWS_LASTING : ended ? NEW_ROWS_RECOVERED : NEW_ROWS_HARMFUL;
    return test;
}
