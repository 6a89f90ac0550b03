#include "models/ensemble/train_fixed.h"

#include "models/columns.h"
#include "models/ensemble/cross_validation.h"
#include "models/ensemble/predictor.h"
#include "models/ensemble/thinning.h"
#include "models/reinforcement.h"

/* The share of the most rows that the period may fill. The rest is for conditions added later. */
#define PERIOD_SHARE 0.6

/* In units of the scatter. The gate refuses an extension that moves the predictions for the period by more than the
 * first, or still misses the new rows by more than the second. */
#define MOST_MOVED 0.5
#define MOST_MISSED 2.5

/* In the same units. New rows that are predicted this well need no refit, which would only learn their noise. */
#define USUAL_GOAL 1.1

enum { NETWORKS = 3, MOST_PASSES = 3 };

TrainSettings fixed_defaults(void) {
    TrainSettings settings = train_defaults();
    settings.search = SEARCH_FAST;
    settings.screen = SCREEN_OFF;
    settings.networks = NETWORKS;
    return settings;
}

static double *predict_rows(const Ensemble *ensemble, const TrainingRows *rows) {
    const TrainingRows none = training_rows_slice(rows, 0, 0);
    AUTO(Predictor) predictor = predictor_create(ensemble, &none);
    double *predictions = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        predictions[row] = predictor_predict(predictor, &query, DEVIATION_NONE).value;
    }
    return predictions;
}

/* The RMS of the gaps, in units of the scatter if one is given. */
static double error_between(const double *values, const double *predictions, size_t count, const Scatter *scatter) {
    AUTO_FREE double *gaps = NEW(double, count);
    for (size_t row = 0; row < count; row++)
        gaps[row] = (values[row] - predictions[row]) / (scatter ? scatter_at(scatter, predictions[row]) : 1);
    return root_mean_square(gaps, count);
}

double fixed_error(const Ensemble *ensemble, const TrainingRows *rows) {
    AUTO_FREE double *values = training_rows_values(rows), *predictions = predict_rows(ensemble, rows);
    return error_between(values, predictions, rows->count, NULL);
}

/* Sets the level so that the predictions for these rows are `wanted` on average, and returns them. */
static double *set_level(Ensemble *ensemble, const TrainingRows *rows, const double *wanted) {
    ensemble->level = 0;
    double *predictions = predict_rows(ensemble, rows);
    AUTO_FREE double *gaps = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        gaps[row] = wanted[row] - predictions[row];
    drop_outliers(gaps, rows->count);
    ensemble->level = mean_of(gaps, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        predictions[row] += ensemble->level;
    return predictions;
}

static void add_product_columns(Ensemble *ensemble, const TrainingRows *rows) {
    for (size_t row = 0; row < rows->count && ensemble->products.count < MOST_PRODUCT_COLUMNS; row++) {
        const ProductId product = rows->observations[row].product;
        size_t known = 0;
        while (known < ensemble->products.count && ensemble->products.items[known] != product)
            known++;
        if (known == ensemble->products.count && product != NO_PRODUCT)
            PUSH(ensemble->products, product);
    }
}

static bool is_whole(const Ensemble *ensemble, const TrainingRows *rows, size_t row) {
    bool whole = !ensemble->products.count || rows->observations[row].product != NO_PRODUCT;
    for (size_t i = 0; i < layout_width(&rows->layout); i++)
        whole &= isfinite(row_features(rows, row)[i]) || isnan(row_features(rows, 0)[i]);
    return whole;
}

/* Flags those of the rows from `first` on whose conditions the flagged ones do not cover. Returns how many. */
static size_t keep_unfamiliar(const Ensemble *ensemble, const TrainingRows *rows, size_t first, size_t reference,
                              bool *kept) {
    AUTO(TrainingRows) known = training_rows_copy(rows, kept);
    AUTO(Experience) experience = ensemble_experience(ensemble, known, reference);
    AUTO_FREE double *values = training_rows_values(rows);
    AUTO_FREE double *conditions = NEW(double, ensemble_condition_count(ensemble, &rows->layout));
    drop_outliers(values + first, rows->count - first);
    size_t count = 0;
    for (size_t row = first; experience && row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        ensemble_conditions(ensemble, &rows->layout, &query, conditions);
        kept[row] = is_whole(ensemble, rows, row) && !isnan(values[row]) &&
                    experience_judge(experience, conditions) != FAMILIAR;
        count += kept[row];
    }
    return count;
}

/* Of the flagged rows, those of the period stay, and the others are thinned. */
static TrainingRows *bounded_rows(const Ensemble *ensemble, const TrainingRows *rows, const bool *kept,
                                  size_t period_rows, size_t most) {
    AUTO(TrainingRows) all = training_rows_copy(rows, kept);
    AUTO_FREE bool *staying = NEW(bool, all->count);
    memset(staying, true, period_rows);
    return thin_rows(ensemble, all, period_rows, MAX(most, period_rows + period_rows / 2), staying);
}

/* An input that all but stood still over the first `reference` rows is not scaled up to the size of the others. One
 * that the period has no record of is left out. */
static double *column_weights(const Dataset *table, size_t reference) {
    AUTO(Experience) experience = experience_create(table->x, table->rows, table->inputs, table->inputs, reference);
    double *weights = NEW(double, table->inputs);
    for (size_t i = 0; i < table->inputs; i++)
        weights[i] = isnan(table->x[i]) ? 0 : experience ? experience_variety(experience, i) : 1;
    return weights;
}

static bool has_something_to_learn(const MemberData *data) {
    const Extent targets = extent_of(data->table->y, data->table->rows);
    return mean_of(data->relevances, data->table->inputs) > 0 && targets.high > targets.low;
}

/* Fits the members that `earlier` has, with their tuning and weights. If it is NULL, it tunes those that are wanted,
 * and writes their cross-validated predictions for the period to `held_out`. */
static Status fit(Ensemble *ensemble, const EnsembleSettings *given, const TrainingRows *rows, size_t reference,
                  const Ensemble *earlier, const TrainingRows *period, double **held_out, Error *error) {
    AUTO(Dataset) table = ensemble_table(ensemble, rows);
    AUTO_FREE double *weights = column_weights(table, reference);
    AUTO_FREE bool *pinned = pinned_columns(given, &rows->layout, table);
    TrainSettings settings = given->train;
    settings.pinned = pinned;
    const MemberData data = {rows, table, weights, &settings, .retune = !earlier};
    for (MemberKind kind = 0; kind < MEMBER_KIND_COUNT; kind++)
        if (earlier ? ensemble_member(earlier, kind) != NULL
                    : member_is_wanted(kind, ROLE_FIXED, &settings) &&
                          (kind == MEMBER_MEAN || has_something_to_learn(&data)))
            TRY(ensemble_fit_member(ensemble, kind, data, earlier, error));
    if (!earlier)
        *held_out = cross_validate_blend(ensemble, &data, period);
    return OK;
}

/* One fit to the period `series`, and to those of `others` that are in conditions that it lacks. */
static Status fit_period(const EnsembleSettings *settings, const TrainingRows *series, const TrainingRows *others,
                         TrainingResult *result, size_t *period_rows, double **held_out, Error *error) {
    const size_t count = series->count;
    AUTO(TrainingRows) rows = training_rows_copy(series, NULL);
    for (size_t row = 0; row < others->count; row++)
        training_rows_add(rows, row_features(others, row), layout_width(&rows->layout), &others->observations[row]);
    training_result_clear(result);
    *result = (TrainingResult){ensemble_create(), NULL, NAN, NAN, ""};
    add_product_columns(result->ensemble, rows);
    AUTO_FREE double *values = training_rows_values(series), *usual = COPY(values, count);
    AUTO_FREE bool *kept = NEW(bool, rows->count);
    drop_outliers(usual, count);
    for (size_t row = 0; row < count; row++)
        kept[row] = !isnan(usual[row]);
    keep_evenly(kept, 0, count, (size_t)(PERIOD_SHARE * (double)settings->most_rows));
    *period_rows = 0;
    for (size_t row = 0; row < count; row++)
        *period_rows += kept[row];
    keep_unfamiliar(result->ensemble, rows, count, *period_rows, kept);
    result->rows = bounded_rows(result->ensemble, rows, kept, *period_rows, settings->most_rows);
    TRY(fit(result->ensemble, settings, result->rows, *period_rows, NULL, series, held_out, error));
    free(set_level(result->ensemble, series, values));
    return OK;
}

Status train_fixed(const EnsembleSettings *settings, const TrainingRows *rows, size_t count, Duration step,
                   FixedPeriod *period, TrainingResult *result, Error *error) {
    const TrainingRows others = training_rows_slice(rows, count, rows->count - count);
    TrainingRows series = training_rows_slice(rows, 0, count);
    FixedPeriod learnt = {.from = rows->observations[0].time, .to = rows->observations[count - 1].time, .step = step};
    AUTO_RESULT fitted = {0};
    AUTO(TrainingRows) sound = NULL;
    AUTO_FREE double *held_out = NULL;

    /* Gross stretches bend the first fit and so hide lesser ones. */
    for (int pass = 1;; pass++) {
        free(TAKE(held_out));
        TRY(fit_period(settings, &series, &others, &fitted, &learnt.rows, &held_out, error));
        Suspects found = learnt.suspects;
        AUTO(TrainingRows) left = pass < MOST_PASSES ? drop_suspects(&series, held_out, step, &found) : NULL;
        if (!left || left->count < FEWEST_FIXED_ROWS)
            break;
        learnt.suspects = found;
        training_rows_destroy(sound);
        sound = TAKE(left);
        series = *sound;
    }
    learnt.running = (Duration)series.count * step;
    fitted.error_after = calibrate_interval(fitted.ensemble, &series, held_out);
    learnt.calibration = calibrate_period(fitted.ensemble, &series, held_out, step);
    snprintf(fitted.reason, sizeof fitted.reason, "baseline learnt from %s of running, %s to %s",
             duration_text(learnt.running).text, time_local(learnt.from).text, time_local(learnt.to).text);
    *period = learnt;
    *result = fitted;
    fitted = (TrainingResult){0};
    return OK;
}

json_t *fixed_period_to_json(const FixedPeriod *period) {
    return json_pack("{sI sI sI sI sI so so}", "from", (json_int_t)period->from, "to", (json_int_t)period->to, "step",
                     (json_int_t)period->step, "running", (json_int_t)period->running, "rows", (json_int_t)period->rows,
                     "calibration", calibration_to_json(period->calibration), "suspects",
                     suspects_to_json(&period->suspects));
}

/* A set of millwatch 0.1 has the noise alone. */
static Calibration *calibration_of_noise(const json_t *noise, const TrainingRows *period) {
    Calibration *calibration = calibration_create(correction_create(period, DAY));
    calibration->noise = slow_noise_from_json(noise);
    return calibration;
}

bool fixed_period_from_json(const json_t *json, const TrainingRows *rows, FixedPeriod *period) {
    *period = (FixedPeriod){
        json_get_integer(json, "from", NO_TIME),   json_get_integer(json, "to", NO_TIME),
        json_get_integer(json, "step", 0),         json_get_integer(json, "running", 0),
        (size_t)json_get_integer(json, "rows", 0), .suspects = suspects_from_json(json_object_get(json, "suspects"))};
    if (period->step <= 0 || period->running <= 0 || period->rows > rows->count)
        return false;
    const TrainingRows own = training_rows_slice(rows, 0, period->rows);
    const json_t *calibration = json_object_get(json, "calibration");
    period->calibration =
        calibration ? calibration_from_json(calibration) : calibration_of_noise(json_object_get(json, "noise"), &own);
    return period->calibration && correction_inputs(period->calibration->correction) == rows->layout.inputs;
}

/* The new conditions may matter where the old ones did not, so the mean's weight goes to the other members. */
static void inherit_weights(Ensemble *ensemble, const Ensemble *earlier) {
    double explained = 0;
    for (size_t i = 0; i < earlier->members.count; i++)
        explained += earlier->members.items[i].kind == MEMBER_MEAN ? 0 : earlier->members.items[i].weight;
    for (Member *member = ensemble->members.items; member < ensemble->members.items + ensemble->members.count; member++)
        member->weight = member->kind == MEMBER_MEAN ? ensemble->members.count == 1
                         : explained > 0             ? ensemble_member(earlier, member->kind)->weight
                                                     : 1;
}

/* Holds the result to the old level over the period, and returns what speaks against it, or NULL. */
static const char *test_extension(TrainingResult *result, const Ensemble *current, size_t period_rows,
                                  const TrainingRows *added) {
    const TrainingRows period = training_rows_slice(result->rows, 0, period_rows);
    AUTO_FREE double *before = predict_rows(current, &period), *after = set_level(result->ensemble, &period, before);
    AUTO_FREE double *values = training_rows_values(added), *predictions = predict_rows(result->ensemble, added);
    result->error_after = error_between(values, predictions, added->count, NULL);
    if (error_between(after, before, period.count, &current->scatter) > MOST_MOVED)
        return "the new rows contradict the baseline where it knows the conditions";
    if (error_between(values, predictions, added->count, &current->scatter) > MOST_MISSED)
        return "the inputs do not explain the new rows, so they may hold a fault";
    return NULL;
}

/* If the goal is met, the new conditions count as known and the members stay as they are. */
static Status refit_unless_accurate(const EnsembleSettings *settings, const Ensemble *current,
                                    const TrainingRows *added, TrainingResult *result, Error *error) {
    AUTO_FREE double *predictions = predict_rows(current, added), *values = training_rows_values(added);
    const double usual_goal = USUAL_GOAL * scatter_at(&current->scatter, mean_of(predictions, added->count));
    const double goal = isnan(settings->accuracy_goal) ? usual_goal : settings->accuracy_goal;
    const Verification found =
        reinforcement_verify((ReinforcementRule){ERROR_RMS, goal, 1}, predictions, values, added->count);
    result->error_before = found.error;
    if (found.step == STEP_GOAL_MET)
        return OK;
    Ensemble *ensemble = result->ensemble;
    for (; ensemble->members.count; ensemble->members.count--) {
        const Member *last = &ensemble->members.items[ensemble->members.count - 1];
        member_type(last->kind)->destroy(last->fit);
    }
    TRY(fit(ensemble, settings, result->rows, result->rows->count, current, NULL, NULL, error));
    inherit_weights(ensemble, current);
    return OK;
}

Status extend_fixed(const EnsembleSettings *settings, const TrainingRows *rows, size_t count, Duration step,
                    const Ensemble *current, const FixedPeriod *period, bool gated, TrainingResult *result,
                    Error *error) {
    AUTO_RESULT extended = {ensemble_copy(current, rows), .error_before = NAN, .error_after = NAN};
    add_product_columns(extended.ensemble, rows);
    AUTO_FREE bool *kept = NEW(bool, rows->count);
    memset(kept, true, count);
    const Duration new_time = step * (Duration)keep_unfamiliar(extended.ensemble, rows, count, period->rows, kept);
    if (!new_time) {
        *result = (TrainingResult){NULL, NULL, NAN, NAN, "the baseline already covers all those conditions"};
        return OK;
    }
    /* An hour of new conditions gets as many rows as an hour of the period did, and so as much weight. */
    const double deserved = ceil((double)period->rows * (double)new_time / (double)period->running);
    keep_evenly(kept, count, rows->count, (size_t)fmin(deserved, (1 - PERIOD_SHARE) * (double)settings->most_rows));
    extended.rows = bounded_rows(extended.ensemble, rows, kept, period->rows, settings->most_rows);
    memset(kept, false, count);
    AUTO(TrainingRows) added = training_rows_copy(rows, kept);
    TRY(refit_unless_accurate(settings, current, added, &extended, error));
    const char *objection = test_extension(&extended, current, period->rows, added);
    snprintf(extended.reason, sizeof extended.reason, "added %s of new conditions to the baseline",
             duration_text(new_time).text);
    if (objection && gated) {
        ensemble_destroy(TAKE(extended.ensemble));
        snprintf(extended.reason, sizeof extended.reason, "%s; if they are healthy, use `baseline extend`", objection);
    }
    *result = extended;
    extended = (TrainingResult){0};
    return OK;
}
