#include "models/ensemble/cross_validation.h"

#include "models/columns.h"
#include "models/ensemble/blend.h"
#include "models/linear_algebra.h"

enum { FOLDS = 5 };

/* No measurement is taken to repeat more closely than this fraction of its size. */
#define LEAST_SCATTER 0.001

double root_mean_square(const double *values, size_t count) {
    return hypot(mean_of(values, count), fmax(deviation_of(values, count), 0));
}

/* Writes a row of `predictions` for each row of the fold, and NaN to `values` where its conditions are novel. A member
 * that cannot be fitted without the fold, as when only the fold varies, predicts the mean. */
static void predict_fold(const Ensemble *ensemble, MemberData data, const TrainingRows *fold, double *predictions,
                         double *values) {
    const Time from = fold->observations[0].time, to = fold->observations[fold->count - 1].time;
    AUTO_FREE bool *outside = NEW(bool, data.rows->count);
    for (size_t row = 0; row < data.rows->count; row++)
        outside[row] = data.rows->observations[row].time < from || data.rows->observations[row].time > to;
    AUTO(TrainingRows) others = training_rows_copy(data.rows, outside);
    AUTO(Dataset) table = ensemble_table(ensemble, others), *asked = ensemble_table(ensemble, fold);
    data.rows = others;
    data.table = table;
    data.retune = false;
    const size_t members = ensemble->members.count;
    const double mean = mean_of(table->y, table->rows);
    for (size_t i = 0; i < members; i++) {
        const MemberKind kind = ensemble->members.items[i].kind;
        AUTO(Ensemble) alone = ensemble_create();
        Error unfit;
        void *fit = ensemble_fit_member(alone, kind, data, ensemble, &unfit) == OK ? alone->members.items[0].fit : NULL;
        for (size_t row = 0; row < fold->count; row++) {
            const ModelQuery query = {asked->x + row * asked->inputs, NO_TIME, NO_PRODUCT};
            predictions[row * members + i] =
                fit ? member_type(kind)->predict(fit, &query, NEVER, DEVIATION_NONE).value : mean;
        }
    }
    AUTO(Experience) experience = ensemble_experience(ensemble, others, others->count);
    AUTO_FREE double *conditions = NEW(double, ensemble_condition_count(ensemble, &fold->layout));
    for (size_t row = 0; experience && row < fold->count; row++) {
        const ModelQuery query = row_query(fold, row);
        ensemble_conditions(ensemble, &fold->layout, &query, conditions);
        values[row] = experience_judge(experience, conditions) >= NOVEL ? (double)NAN : values[row];
    }
}

double *cross_validate_blend(Ensemble *ensemble, const MemberData *data, const TrainingRows *period) {
    const size_t members = ensemble->members.count, count = period->count;
    AUTO_FREE double *predictions = NEW(double, (count * members)), *prior = NEW(double, members);
    double *values = training_rows_values(period);
    size_t novel = 0;
    for (size_t i = 0; i < FOLDS; i++) {
        const size_t first = i * count / FOLDS;
        const TrainingRows fold = training_rows_slice(period, first, (i + 1) * count / FOLDS - first);
        predict_fold(ensemble, *data, &fold, predictions + first * members, values + first);
    }
    for (size_t row = 0; row < count; row++)
        novel += isnan(values[row]) ? 1 : 0;
    for (size_t row = 0; novel > count / 2 && row < count; row++)
        values[row] = period->observations[row].value;
    for (size_t i = 0; i < members; i++)
        prior[i] = members == 1 ? 1 : ensemble->members.items[i].weight;
    AUTO(Blend) blend = blend_create(prior, members);
    blend_fit(blend, predictions, values, count);
    for (size_t i = 0; i < members; i++)
        ensemble->members.items[i].weight = blend_weights(blend)[i];
    for (size_t row = 0; row < count; row++)
        values[row] = isnan(values[row]) ? (double)NAN : blend_mix(blend, predictions + row * members);
    return values;
}

/* The scatter in the lower and in the upper half of the predictions, so that it suits noise of a fixed size as well as
 * noise in proportion. */
static Scatter fit_scatter(const double *predictions, const double *residuals, size_t count) {
    AUTO_FREE double *usual = COPY(residuals, count);
    const double far = SUSPECT_RESIDUAL * robust_scatter(residuals, count);
    drop_outliers(usual, count);
    for (size_t row = 0; far > 0 && row < count; row++)
        if (fabs(usual[row]) > far)
            usual[row] = copysign(far, usual[row]);
    const double middle = median_of(predictions, count);
    const double least = fmax(LEAST_SCATTER * fabs(middle), 1e-9), whole = fmax(root_mean_square(usual, count), least);
    double centres[2] = {0}, squares[2] = {0}, counts[2] = {0};
    for (size_t row = 0; row < count; row++)
        if (!isnan(usual[row])) {
            const size_t half = predictions[row] > middle;
            centres[half] += predictions[row];
            squares[half] += usual[row] * usual[row];
            counts[half]++;
        }
    const double from = centres[0] / counts[0], to = centres[1] / counts[1];
    if (!(to - from > 2 * whole))
        return (Scatter){.at_from = whole};
    const double at_from = fmax(sqrt(squares[0] / counts[0]), whole / 2),
                 at_to = fmax(sqrt(squares[1] / counts[1]), whole / 2);
    const double beyond = (at_to - at_from) / 2;
    return (Scatter){from - (to - from) / 2, to + (to - from) / 2, fmax(at_from - beyond, whole / 2),
                     fmax(at_to + beyond, whole / 2)};
}

double calibrate_interval(Ensemble *ensemble, const TrainingRows *period, const double *held_out) {
    const size_t count = period->count;
    AUTO_FREE double *residuals = training_rows_values(period);
    for (size_t row = 0; row < count; row++)
        residuals[row] -= held_out[row];
    const double error = root_mean_square(residuals, count);
    ensemble->scatter = fit_scatter(held_out, residuals, count);
    for (size_t row = 0; row < count; row++)
        if (!isnan(residuals[row]))
            residuals[row] = CLAMP(residuals[row] / scatter_at(&ensemble->scatter, held_out[row]), -LARGEST_RESIDUAL,
                                   LARGEST_RESIDUAL);
    const double offset = mean_of(residuals, count);
    ensemble->low = fmin(quantile_of(residuals, count, 0.05) - offset, 0);
    ensemble->high = fmax(quantile_of(residuals, count, 0.95) - offset, 0);
    return error;
}

/* The correction's case for each row. Its residual is NaN where nothing was predicted. */
static double *cases_of(const Ensemble *ensemble, const TrainingRows *period, const double *held_out, Duration step,
                        const Correction *correction) {
    const size_t size = correction_case_size(correction);
    double *cases = NEW(double, (period->count * size));
    AUTO_FREE double *residuals = training_rows_values(period);
    for (size_t row = 0; row < period->count; row++) {
        const double largest = LARGEST_RESIDUAL * scatter_at(&ensemble->scatter, held_out[row]);
        residuals[row] -= held_out[row];
        if (fabs(residuals[row]) > largest)
            residuals[row] = copysign(largest, residuals[row]);
    }
    const double offset = mean_of(residuals, period->count);
    AUTO_FREE LagMeans *lags = lag_means_create(period->layout.inputs, NULL);

    /* The time before the period is unknown. Its own end stands in, so that its start is like any other time. */
    for (size_t row = 0; row < period->count; row++)
        lag_means_run(lags, row_features(period, row), step);
    for (size_t row = 0; row < period->count; row++) {
        if (row)
            lag_means_stand(lags, MAX(period->observations[row].time - period->observations[row - 1].time - step, 0));
        lag_means_run(lags, row_features(period, row), step);
        correction_terms(correction, row_features(period, row), held_out[row], lags, cases + row * size);
        cases[row * size + size - 1] = residuals[row] - offset;
    }
    return cases;
}

/* The cases of a period, as cases_of() gives them. */
typedef struct {
    const Ensemble *ensemble;
    const TrainingRows *rows;
    const double *held_out, *cases;
    size_t size;
    Duration step;
} Cases;

typedef struct {
    ARRAY(Block) list;
    double *means;
} Blocks;

static void blocks_clear(Blocks *blocks) {
    free(blocks->list.items);
    free(blocks->means);
}

/* Of all cases but those from `first` to `end`. */
static Blocks blocks_of(const Cases *all, size_t first, size_t end) {
    const size_t size = all->size, samples = samples_in_a_block(all->step);
    Blocks blocks = {.means = NEW(double, ((all->rows->count / samples + 1) * size))};
    for (size_t row = 0, taken = 0; row < all->rows->count; row++) {
        const double *next = all->cases + row * size;
        double *mean = blocks.means + blocks.list.count * size;
        if ((row >= first && row < end) || isnan(next[size - 1]))
            continue;
        vector_add_scaled(mean, 1 / (double)samples, next, size);
        if (++taken % samples == 0)
            PUSH(blocks.list, (Block){mean, scatter_at(&all->ensemble->scatter, all->held_out[row]),
                                      all->rows->observations[row].time, (Duration)samples * all->step});
    }
    return blocks;
}

static Correction *fit_correction(const Correction *blank, const Blocks *blocks) {
    Correction *correction = correction_copy(blank);
    for (size_t i = 0; i < blocks->list.count; i++)
        correction_add(correction, blocks->list.items[i].mean_case, blocks->list.items[i].length, true);
    correction_solve(correction);
    return correction;
}

/* What the correction leaves of each case when it is fitted to the other folds, in units of the scatter; or NaN. */
static double *held_out_residuals(const Cases *all, const Correction *blank) {
    const size_t count = all->rows->count;
    double *residuals = NEW(double, count);
    for (size_t i = 0; i < FOLDS; i++) {
        const size_t first = i * count / FOLDS, end = (i + 1) * count / FOLDS;
        Blocks blocks = blocks_of(all, first, end);
        AUTO(Correction) others = fit_correction(blank, &blocks);
        blocks_clear(&blocks);
        for (size_t row = first; row < end; row++) {
            const double *own = all->cases + row * all->size;
            residuals[row] = (own[all->size - 1] - correction_value(others, own)) /
                             scatter_at(&all->ensemble->scatter, all->held_out[row]);
        }
    }
    return residuals;
}

Calibration *calibrate_period(const Ensemble *ensemble, const TrainingRows *period, const double *held_out,
                              Duration step) {
    /* A target with no lag gets the strongest ridge, or the slopes would only learn its slow noise. */
    static const Duration priors[] = {100 * DAY, 6 * DAY, 30 * HOUR, 6 * HOUR};
    const size_t count = period->count;
    AUTO(Correction) best = correction_create(period, priors[0]);
    AUTO_FREE double *cases = cases_of(ensemble, period, held_out, step, best);
    const Cases all = {ensemble, period, held_out, cases, correction_case_size(best), step};
    AUTO_FREE double *residuals = held_out_residuals(&all, best);
    for (size_t i = 1; i < COUNT_OF(priors); i++) {
        AUTO(Correction) blank = correction_create(period, priors[i]);
        AUTO_FREE double *left = held_out_residuals(&all, blank);
        if (!(root_mean_square(left, count) < root_mean_square(residuals, count)))
            break;
        free(best);
        free(residuals);
        best = TAKE(blank);
        residuals = TAKE(left);
    }
    Blocks blocks = blocks_of(&all, 0, 0);
    Calibration *calibration = calibration_create(fit_correction(best, &blocks));
    jump_model_fit(calibration->jumps, calibration->correction, blocks.list.items, blocks.list.count);
    blocks_clear(&blocks);
    for (size_t row = 0; row < count; row++)
        if (!isnan(residuals[row]))
            calibration_add_residuals(calibration, &residuals[row], 1);
    return calibration;
}
