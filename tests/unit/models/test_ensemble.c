#include "base/random.h"
#include "models/columns.h"
#include "models/ensemble/blend.h"
#include "models/ensemble/conformal.h"
#include "models/ensemble/gate.h"
#include "models/ensemble/predictor.h"
#include "models/ensemble/thinning.h"
#include "models/ensemble/train_online.h"
#include "tests/support/made_up_rows.h"

#include "tests/support/testing.h"

enum { INPUTS = 3, WIDTH = 2 * INPUTS };

TEST(the_imputer_knows_what_it_can_replace) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 300, 5);
    for (size_t row = 0; row < rows->count; row += 5)
        row_features(rows, row)[row % WIDTH] = NAN;
    AUTO(Imputer) imputer = imputer_create(rows);
    imputer_set_slopes(imputer, (const double[WIDTH]){1, 0, 2, 0, 0, 0}, 1);
    double filled[WIDTH];
    const double without_twin[WIDTH] = {NAN, 1.5}, without_loner[WIDTH] = {[2] = NAN};
    assert_true(imputer_fill(imputer, without_twin, filled));
    assert_near(filled[0], 1.5, 0.15);
    assert_between(imputer_added_variance(imputer, without_twin), 0.005, 0.1);
    assert_between(imputer_lost_share(imputer, without_twin), 0, 0.02);
    assert_near(imputer_added_variance(imputer, without_loner), 4, 0.8);
    assert_near(imputer_lost_share(imputer, without_loner), 0.8, 0.08);
}

TEST(outliers_are_clipped_or_dropped_and_missing_values_are_left) {
    double values[] = {1, 2, 3, NAN, 4, 5, 1e300, 2, 3}, others[COUNT_OF(values)];
    memcpy(others, values, sizeof values);
    clip_outliers(values, COUNT_OF(values), 1);
    assert_true(values[6] == 8 && values[0] == 1 && isnan(values[3]));
    drop_outliers(others, COUNT_OF(others));
    assert_true(isnan(others[6]) && others[5] == 5);
    double mean, gain;
    standardise_columns((const double[]){1, NAN, 3}, 3, 1, &mean, &gain);
    assert_true(mean == 2 && gain == 1);
    assert_true(median_gap_of((const double[]){10, 0, NAN, 10, 30, 20, 100}, 7) == 10);
}

TEST(the_blend_moves_to_the_best_mixture) {
    Blend *blend = blend_create((const double[]){1, 1, 1}, 3);
    Random random = random_seeded(6, 0);
    for (int result = 0; result < 1000; result++) {
        const double predictions[] = {random_normal(&random), 2 * random_normal(&random), 9 + random_normal(&random)};
        blend_learn(blend, predictions, 0);
    }
    const double *weights = blend_weights(blend);
    assert_near(weights[0] + weights[1] + weights[2], 1, 1e-9);
    assert_near(weights[0], 0.78, 0.08);
    assert_between(weights[2], 0, 0.04);
    blend_destroy(blend);
}

TEST(conformal_intervals_hold_their_share_of_heavy_and_changing_errors) {
    Conformal conformal = {0};
    Random random = random_seeded(7, 0);
    double inside = 0;
    for (int result = 0; result < 4000; result++) {
        const double score = exp(random_normal(&random)) * (result / 500 % 2 ? 3 : 1);
        assert_int_equal(isnan(conformal_quantile(&conformal)) != 0, result < CONFORMAL_FEWEST);
        inside += score <= conformal_quantile(&conformal);
        conformal_add(&conformal, score);
    }
    assert_near(inside / 4000, 0.9, 0.012);
}

TEST(a_blend_fitted_in_one_batch_leaves_its_prior) {
    enum { ROWS = 2000 };
    AUTO_FREE double *predictions = NEW(double, (size_t)3 * ROWS), *values = NEW(double, ROWS);
    Random random = random_seeded(6, 1);
    for (size_t i = 0; i < (size_t)3 * ROWS; i++)
        predictions[i] = random_normal(&random) * (i % 3 == 2 ? 1 : 3);
    values[7] = NAN;
    AUTO(Blend) blend = blend_create((const double[]){1, 1, 0}, 3);
    blend_fit(blend, predictions, values, ROWS);
    assert_near(blend_weights(blend)[2], 9.0 / 11, 0.04);
}

TEST(thinning_keeps_the_newest_and_the_rare) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 600, 8);
    row_features(rows, 20)[2] = 9;
    for (size_t row = 40; row < 45; row++)
        rows->observations[row].product = 7;
    bool flags[600] = {0};
    keep_newest_and_each_product(rows, 100, flags);
    AUTO(TrainingRows) kept = thin_rows(&(Ensemble){0}, rows, rows->count, 100, flags);
    assert_int_equal(kept->count, 100);
    size_t rare = 0;
    for (size_t row = 0; row < kept->count; row++) {
        const Observation *observation = &kept->observations[row];
        rare += observation->product == 7 || observation->key == 20;
        assert_true(row == 0 || observation->key > observation[-1].key);
    }
    assert_int_equal(rare, 6);
    assert_int_equal(kept->observations[25].key, 525);
}

TEST(only_what_is_clearly_worse_is_called_so) {
    Random random = random_seeded(9, 0);
    int equal_refused = 0, worse_refused = 0;
    for (int trial = 0; trial < 400; trial++) {
        double before[20], same[20], worse[20];
        for (size_t i = 0; i < COUNT_OF(before); i++) {
            const double noise = random_normal(&random);
            before[i] = noise + 0.5 * random_normal(&random);
            same[i] = noise + 0.5 * random_normal(&random);
            worse[i] = noise + 3 * random_normal(&random);
        }
        equal_refused += gate_compare(before, same, COUNT_OF(before)).clearly_worse;
        worse_refused += gate_compare(before, worse, COUNT_OF(before)).clearly_worse;
    }
    assert_between(equal_refused, 0, 16);
    assert_between(worse_refused, 380, 400);
}

static TrainingResult trained_on(const TrainingRows *rows) {
    OnlineHistory history = {0};
    return train_online(ONLINE_REFIT, &(EnsembleSettings){online_defaults(), 1000, NAN}, rows, NULL, &history);
}

TEST(an_ensemble_and_its_rows_read_back_and_damaged_ones_do_not) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 80, 9);
    row_features(rows, 3)[2] = NAN;
    AUTO_RESULT result = trained_on(rows);
    AUTO(json_t) saved_rows = training_rows_to_json(result.rows), *saved = ensemble_to_json(result.ensemble);
    AUTO_RESULT read = {0};
    /* Inputs may be renamed: members go by their places. */
    json_array_set_new(json_object_get(saved_rows, "names"), TELLING, json_string("renamed"));
    assert_ok(training_rows_from_json(saved_rows, &read.rows, &error));
    assert_ok(ensemble_from_json(saved, read.rows, &read.ensemble, &error));
    AUTO(Predictor) first = predictor_create(result.ensemble, result.rows),
                    *second = predictor_create(read.ensemble, read.rows);
    const ModelQuery query = row_query(rows, 3);
    const Prediction before = predictor_predict(first, &query, DEVIATION_EXACT),
                     after = predictor_predict(second, &query, DEVIATION_EXACT);
    assert_true(before.value == after.value && before.high == after.high && before.low < before.value);

    Ensemble *unread = NULL;
    json_t *sharp = json_array_get(json_object_get(saved, "members"), 0);
    json_array_set_new(json_object_get(json_object_get(sharp, "fit"), "coordinates"), 0, json_real(1e9));
    assert_error(ensemble_from_json(saved, rows, &unread, &error), REFUSED, "gp_sharp is damaged");
    json_object_set_new(sharp, "kind", json_string("forest"));
    assert_error(ensemble_from_json(saved, rows, &unread, &error), REFUSED, "lacks: 'forest'");
}

TEST(later_observations_sharpen_the_estimate_of_earlier_material) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 260, 10);
    const TrainingRows first = training_rows_slice(rows, 0, 100);
    AUTO_RESULT result = trained_on(&first);
    AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
    double at_the_time = 0, with_hindsight = 0;
    for (size_t row = 103; row + 4 < rows->count; row += 8) {
        const ModelQuery query = row_query(rows, row);
        at_the_time +=
            pow(predictor_predict(predictor, &query, DEVIATION_EXACT).value - rows->observations[row].value, 2);
        predictor_observe(predictor, row_features(rows, row + 4), &rows->observations[row + 4]);
        with_hindsight +=
            pow(predictor_predict(predictor, &query, DEVIATION_EXACT).value - rows->observations[row].value, 2);
    }
    assert_between(with_hindsight / at_the_time, 0, 0.7);
}

TEST(a_member_that_joins_in_a_refit_leaves_the_interval_calibrated) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 100, 12);
    AUTO_RESULT result = trained_on(rows);
    for (size_t row = 0; row < result.rows->count; row++)
        result.rows->observations[row].hindcast.members[MEMBER_SVR] = NAN;
    AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
    const ModelQuery query = row_query(rows, 0);
    const Prediction prediction = predictor_predict(predictor, &query, DEVIATION_EXACT);
    assert_int_equal(predictor_observations_to_calibrate(predictor), 0);
    assert_true(prediction.low < prediction.value && prediction.value < prediction.high);
}

TEST(effects_are_measured_from_the_usual_values) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 150, 11);
    AUTO_RESULT result = trained_on(rows);
    AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
    const ModelQuery query = {(const double[WIDTH]){[TELLING] = 0.5}, 5000 * SECOND, 1};
    double effects[INPUTS];
    predictor_effects(predictor, &query, effects);
    assert_near(effects[TELLING % INPUTS], tanh(0.5), 0.2);
}

RUN_TESTS(CASE(the_imputer_knows_what_it_can_replace),
          CASE(outliers_are_clipped_or_dropped_and_missing_values_are_left), CASE(the_blend_moves_to_the_best_mixture),
          CASE(conformal_intervals_hold_their_share_of_heavy_and_changing_errors),
          CASE(a_blend_fitted_in_one_batch_leaves_its_prior), CASE(thinning_keeps_the_newest_and_the_rare),
          CASE(only_what_is_clearly_worse_is_called_so),
          CASE(an_ensemble_and_its_rows_read_back_and_damaged_ones_do_not),
          CASE(later_observations_sharpen_the_estimate_of_earlier_material),
          CASE(a_member_that_joins_in_a_refit_leaves_the_interval_calibrated),
          CASE(effects_are_measured_from_the_usual_values))
