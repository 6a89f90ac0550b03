#include "models/soft_sensor/gate.h"

#include "models/soft_sensor/process.h"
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

Comparison gate_compare(const double *before, const double *after, size_t count) {
    AUTO_FREE double *losses = NEW(double, count);
    Comparison comparison = {0};
    for (size_t i = 0; i < count; i++)
        if (!isnan(before[i] + after[i])) {
            comparison.before += before[i] * before[i];
            comparison.after += after[i] * after[i];
            losses[comparison.count++] = fabs(after[i]) - fabs(before[i]);
        }
    const size_t pairs = comparison.count;
    comparison.before = pairs ? sqrt(comparison.before / (double)pairs) : NAN;
    comparison.after = pairs ? sqrt(comparison.after / (double)pairs) : NAN;
    comparison.clearly_worse =
        pairs >= FEWEST_TO_COMPARE && comparison.after > WORSE_FACTOR * comparison.before &&
        mean_of(losses, pairs) * sqrt((double)pairs) > WORSE_STANDARD_ERRORS * deviation_of(losses, pairs);
    return comparison;
}

/* The errors, on the rows that are not `taught`, of a process that learnt those that are. It has no sense of time,
 * which would let it explain any run of results away. */
static double *timeless_errors(const Layout *layout, const KernelTuning *tuning, const Dataset *rows,
                               const bool *taught) {
    AUTO_FREE Kernel *kernel = kernel_create(layout, tuning);
    kernel->scales[NOISE] += kernel->scales[WANDER];
    kernel->scales[WANDER] = 0;
    kernel->scales[REGIME_TIME] = INFINITY;
    kernel->scales[NOISE] += kernel->scales[REGIME] / 2;
    kernel->scales[REGIME] /= 2;
    AUTO(Dataset) lessons = evidence_keep(rows, taught);
    AUTO(Process) process = process_create(layout, VIEW_SMOOTH, kernel, lessons);
    double *errors = NEW(double, rows->rows);
    for (size_t row = 0; row < rows->rows; row++) {
        const Material material = evidence_material(rows, row);
        const bool judged = !taught[row] && process_knows_product(process, material.product);
        errors[row] = judged ? process_value(process, &material) - evidence_results(rows)[row].value : NAN;
    }
    return errors;
}

/* Marks the older rows but for an even sample, and returns how many older ones there are. */
static size_t hold_out_older(const Dataset *rows, bool *taught) {
    size_t older = 0, seen = 0;
    for (size_t row = 0; row < rows->rows; row++)
        older += !evidence_is_fresh(rows, row);
    const size_t stride = MAX(4, older / MOST_HELD_OUT);
    for (size_t row = 0; row < rows->rows; row++)
        taught[row] = !evidence_is_fresh(rows, row) && seen++ % stride != 0;
    return older;
}

static size_t find_contradictions(const Dataset *rows, const double *errors, bool *contradicts) {
    AUTO_FREE double *squares = NEW(double, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        squares[row] = evidence_is_fresh(rows, row) ? NAN : errors[row] * errors[row];
    const double bound = CONTRADICTION * sqrt(mean_of(squares, rows->rows));
    size_t count = 0;
    for (size_t row = 0; row < rows->rows; row++) {
        contradicts[row] = evidence_is_fresh(rows, row) && fabs(errors[row]) > bound;
        count += contradicts[row];
    }
    return count;
}

/* One in the newest few may be chance. */
static bool has_ended(const Dataset *rows, const bool *contradicts) {
    size_t count = 0;
    for (size_t row = rows->rows - RESULTS_TO_RECOVER; row < rows->rows; row++)
        count += contradicts[row];
    return count <= 1;
}

FreshTrial gate_try_fresh(const Layout *layout, const KernelTuning *smooth, const Dataset *rows, bool *contradicts) {
    FreshTrial trial = {.verdict = FRESH_HARMLESS};
    AUTO_FREE bool *taught = NEW(bool, rows->rows);
    const size_t older = hold_out_older(rows, taught);
    if (older < FEWEST_OLDER || rows->rows == older)
        return trial;
    AUTO_FREE double *before = timeless_errors(layout, smooth, rows, taught);
    trial.contradicting = find_contradictions(rows, before, contradicts);
    const bool lasting = trial.contradicting >= MIN(LASTING_RUN, older), ended = has_ended(rows, contradicts);
    if (!lasting && !ended)
        trial.verdict = FRESH_SUSPECT;
    if (trial.contradicting < SHORTEST_RUN)
        return trial;
    for (size_t row = 0; row < rows->rows; row++)
        taught[row] |= evidence_is_fresh(rows, row);
    AUTO_FREE double *after = timeless_errors(layout, smooth, rows, taught);
    trial.older = gate_compare(before, after, rows->rows);
    if (trial.older.clearly_worse)
        trial.verdict = lasting ? FRESH_LASTING : ended ? FRESH_RECOVERED : FRESH_HARMFUL;
    return trial;
}
