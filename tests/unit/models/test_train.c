#include "base/random.h"
#include "models/learners/contender.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/regression.h"

#include "tests/support/testing.h"

static TrainSettings quick_settings(Method method) {
    TrainSettings settings = train_defaults();
    settings.method = method;
    settings.search = SEARCH_FAST;
    settings.networks = 2;
    settings.epochs = 80;
    settings.hidden = (Candidates){1, {6}};
    return settings;
}

static Model *trained(const Dataset *rows, const TrainSettings *settings) {
    Model *model = NULL;
    assert_ok(train_model(rows, settings, &model, &error));
    return model;
}

static double *predictions_of(const Model *model, const Dataset *rows) {
    double *predictions = NEW(double, (rows->rows * rows->outputs));
    model_predict_rows(model, rows->x, rows->rows, predictions);
    return predictions;
}

static void assert_described(const Model *model, const char *key, const char *words) {
    AUTO(json_t) description = model_describe(model);
    AUTO_FREE char *text = json_exact_text(json_object_get(description, key));
    assert_contains(text, words);
}

TEST(threads_do_not_change_the_model_but_the_seed_does) {
    AUTO(Dataset) rows = friedman_rows(140, 6, 1, 1);
    for (Search search = SEARCH_GRID; search <= SEARCH_FISH; search++) {
        TrainSettings settings = quick_settings(search == SEARCH_GRID ? METHOD_AUTO : METHOD_SVR);
        settings.search = search;
        if (search == SEARCH_FAST)
            settings.method = METHOD_NN, settings.evolve = EVOLVE_BOTH, settings.generations = 2, settings.epochs = 10;
        AUTO(Model) alone = trained(rows, &settings);
        settings.threads = 3;
        AUTO(Model) shared = trained(rows, &settings);
        AUTO(json_t) first = model_to_json(alone, WITH_ROWS);
        AUTO(json_t) second = model_to_json(shared, WITH_ROWS);
        assert_true(json_equal(first, second));
        settings.seed++;
        AUTO(Model) reseeded = trained(rows, &settings);
        assert_true(model_checksum(reseeded) != model_checksum(alone));
    }
}

static void change_units(double *matrix, size_t rows, size_t columns, size_t column, double factor, double shift) {
    for (size_t row = 0; row < rows; row++)
        matrix[row * columns + column] = matrix[row * columns + column] * factor + shift;
}

TEST(units_and_zeros_change_no_prediction) {
    AUTO(Dataset) rows = friedman_rows(120, 6, 1, 2);
    for (size_t row = 0; row < rows->rows; row++)
        rows->x[row * 6 + 3] = exp(6 * rows->x[row * 6 + 3]) / 400;
    for (Method method = METHOD_SVR; method <= METHOD_AUTO; method++) {
        const TrainSettings settings = quick_settings(method);
        AUTO(Model) plain = trained(rows, &settings);
        AUTO_FREE double *expected = predictions_of(plain, rows);
        for (int shifted = 0; shifted < 2; shifted++) {
            const double factor = shifted ? 1 : 1e6, shift = shifted ? 1e6 : 0;
            AUTO(Dataset) changed = dataset_copy(rows);
            change_units(changed->x, rows->rows, 6, 0, factor, shift);
            change_units(changed->x, rows->rows, 6, 3, factor, shift);
            change_units(changed->y, rows->rows, 1, 0, factor, shift);
            AUTO(Model) model = trained(changed, &settings);
            AUTO_FREE double *found = predictions_of(model, changed);
            for (size_t row = 0; row < rows->rows; row++)
                assert_near((found[row] - shift) / factor, expected[row], 0.003);
        }
    }
}

TEST(bulk_and_single_predictions_are_the_same_and_instruction_sets_agree) {
    static const Tuning tunings[] = {{METHOD_SVR, .c = 2, .gamma = 0.3, .epsilon = 0.02},
                                     {METHOD_NN, .hidden = 7, .decay = 0.1},
                                     {METHOD_RIDGE, .penalty = 0.1}};
    static const size_t widths[] = {2, 3, 7, 8, 13, 70};
    for (size_t i = 0; i < COUNT_OF(tunings) * COUNT_OF(widths); i++) {
        const size_t width = widths[i / 3];
        AUTO(Dataset) rows = friedman_rows(17 + 23 * i, width, 1, i);
        AUTO_FREE double *weights = NEW(double, width);
        for (size_t k = 0; k < width; k++)
            weights[k] = k % 5 == 1 ? 0 : 1 + (double)(k % 2);
        TrainSettings settings = quick_settings(METHOD_AUTO);
        settings.input_weights = weights;
        AUTO(Model) model = NULL;
        assert_ok(fit_model(rows, &settings, &tunings[i % 3], &model, &error));
        rows->x[1] = NAN; /* not read */
        rows->x[5 * width] = NAN;
        rows->x[6 * width] = -INFINITY;
        AUTO_FREE double *widest = predictions_of(model, rows);
        FOR_EACH_INSTRUCTION_SET {
            AUTO_FREE double *bulk = predictions_of(model, rows);
            for (size_t row = 0; row < rows->rows; row++) {
                double single = 0;
                model_predict(model, rows->x + row * width, &single);
                if (row == 5 || row == 6) {
                    assert_true(isnan(single) && isnan(bulk[row]));
                    continue;
                }
                assert_near(single, bulk[row], 0);
                assert_near(single, widest[row], 2e-5);
            }
        }
    }
}

TEST(a_constant_input_is_dropped_and_named) {
    AUTO(Dataset) rows = friedman_rows(60, 6, 1, 1);
    change_units(rows->x, rows->rows, 6, 5, 0, 7);
    const TrainSettings settings = plain_settings(METHOD_RIDGE);
    AUTO(Model) model = trained(rows, &settings);
    assert_false(model_reads_input(model, 5));
    assert_described(model, "constant_inputs", "[\"x6\"]");
}

TEST(rows_that_cannot_teach_are_refused_by_cause) {
    AUTO(Dataset) rows = friedman_rows(30, 1, 1, 1);
    const TrainSettings settings = train_defaults();
    const Dataset few = dataset_slice(rows, 0, TRAIN_MIN_ROWS - 1);
    Model *model = NULL;
    assert_error(train_model(&few, &settings, &model, &error), REFUSED, "too few rows");
    rows->x[4] = NAN;
    assert_error(train_model(rows, &settings, &model, &error), REFUSED, "'x1' is not a number in row 5");
    rows->x[4] = 1e200;
    assert_error(train_model(rows, &settings, &model, &error), REFUSED, "too large");
    change_units(rows->x, rows->rows, 1, 0, 0, 1);
    assert_error(train_model(rows, &settings, &model, &error), REFUSED, "no input varies");
    change_units(rows->y, rows->rows, 1, 0, 0, 0.5);
    assert_error(train_model(rows, &settings, &model, &error), REFUSED, "'y1' is 0.5 in every row");
    assert_null(model);
}

TEST(the_least_rows_train_with_every_method) {
    AUTO(Dataset) rows = friedman_rows(TRAIN_MIN_ROWS, 12, 1, 1);
    TrainSettings settings = quick_settings(METHOD_AUTO);
    settings.folds = 20;
    settings.evolve = EVOLVE_SPLIT;
    settings.generations = 2;
    AUTO(Model) model = trained(rows, &settings);
    assert_between(model_scores(model, 0)->rmse, 0, 1);
}

TEST(screening_drops_noise_keeps_causes_and_respects_pins) {
    AUTO(Dataset) rows = friedman_rows(250, 12, 0.5, 1);
    TrainSettings settings = quick_settings(METHOD_SVR);
    settings.pinned = (const bool[12]){[11] = true};
    AUTO(Model) screened = trained(rows, &settings);
    settings.screen = SCREEN_OFF;
    AUTO(Model) whole = trained(rows, &settings);
    size_t noise_read = 0;
    for (size_t input = 0; input < rows->inputs; input++) {
        assert_true(model_reads_input(whole, input));
        if (input < 5 || input == 11)
            assert_true(model_reads_input(screened, input));
        else
            noise_read += model_reads_input(screened, input);
    }
    assert_between(noise_read, 0, 1);
    assert_between(model_scores(screened, 0)->rmse / model_scores(whole, 0)->rmse, 0, 0.8);
}

static Dataset *linear_rows(size_t count, double noise) {
    Dataset *rows = friedman_rows(count, 3, 0, 1);
    Random random = random_seeded(1, 1);
    for (size_t row = 0; row < count; row++)
        rows->y[row] =
            5 + 3 * rows->x[3 * row] - 2 * rows->x[3 * row + 1] + rows->x[3 * row + 2] + noise * random_normal(&random);
    return rows;
}

TEST(ridge_recovers_a_plane_and_extends_it) {
    AUTO(Dataset) rows = linear_rows(50, 0);
    const TrainSettings settings = train_defaults();
    AUTO(Model) model = NULL;
    assert_ok(fit_model(rows, &settings, &(Tuning){METHOD_RIDGE, .penalty = 0}, &model, &error));
    double prediction = 0;
    model_predict(model, (double[]){10, 20, -5}, &prediction);
    assert_near(prediction, -10, 1e-4);
}

TEST(auto_says_when_the_simple_model_wins_and_only_then) {
    const TrainSettings settings = quick_settings(METHOD_AUTO);
    AUTO(Dataset) plane = linear_rows(200, 0.3);
    AUTO(Model) simple = trained(plane, &settings);
    assert_int_equal(model_method(simple), METHOD_RIDGE);
    assert_described(simple, "notes", "the simple model wins");
    AUTO(Dataset) curved = friedman_rows(200, 5, 0.5, 1);
    AUTO(Model) flexible = trained(curved, &settings);
    assert_int_not_equal(model_tuning(flexible).method, METHOD_RIDGE);
    assert_described(flexible, "notes", "[]");
}

TEST(auto_takes_the_logarithm_of_a_skewed_input) {
    AUTO(Dataset) rows = linear_rows(200, 0.05);
    for (size_t row = 0; row < rows->rows; row++)
        rows->x[3 * row] = exp(7 * rows->x[3 * row]);
    const TrainSettings settings = quick_settings(METHOD_AUTO);
    AUTO(Model) model = trained(rows, &settings);
    assert_described(model, "parts", "\"logged\":[\"x1\"]");
    assert_between(model_scores(model, 0)->rmse, 0, 0.08);
    change_units(rows->x, rows->rows, 3, 0, 1e25, 0);
    AUTO(Model) of_huge = trained(rows, &settings);
    AUTO_FREE double *found = predictions_of(of_huge, rows);
    assert_between(scores_of(rows->y, found, rows->rows, 1).rmse, 0, 0.08);
}

TEST(it_warns_of_a_leaked_target_and_of_a_useless_model) {
    AUTO(Dataset) rows = friedman_rows(100, 3, 1e4, 1);
    const TrainSettings settings = quick_settings(METHOD_RIDGE);
    AUTO(Model) useless = trained(rows, &settings);
    assert_described(useless, "warnings", "no better than its mean");
    for (size_t row = 0; row < rows->rows; row++)
        rows->x[3 * row + 1] = -8 * rows->y[row];
    AUTO(Model) leaked = trained(rows, &settings);
    assert_described(leaked, "warnings", "'x2' alone almost determines 'y1'");
}

TEST(a_folds_own_targets_do_not_reach_its_predictions) {
    static const Tuning tunings[] = {{METHOD_SVR, .c = 2, .gamma = 1, .epsilon = 0.02},
                                     {METHOD_NN, .hidden = 4, .decay = 0.1},
                                     {METHOD_RIDGE, .penalty = 0.1}};
    TrainSettings settings = quick_settings(METHOD_AUTO);
    for (size_t i = 0; i < COUNT_OF(tunings); i++) {
        AUTO(Dataset) rows = friedman_rows(100, 5, 1, 1);
        double before[100], after[100], targets[20];
        Tuning same;
        assert_ok(train_set_tuning(&settings, &tunings[i], &error));
        assert_ok(tune_model(rows, &settings, &same, before, &error));
        memcpy(targets, rows->y + 40, sizeof targets);
        for (size_t k = 0; k < 20; k++)
            rows->y[40 + k] = targets[19 - k];
        assert_ok(tune_model(rows, &settings, &same, after, &error));
        for (size_t row = 40; row < 60; row++)
            assert_near(after[row], before[row], 1e-6);
        assert_true(fabs(after[0] - before[0]) > 1e-4);
    }
}

TEST(past_the_search_limit_all_rows_are_still_fitted_and_predicted) {
    AUTO(Dataset) rows = linear_rows(SEARCH_MAX_ROWS + 500, 0.1);
    const TrainSettings settings = plain_settings(METHOD_RIDGE);
    AUTO(Model) model = trained(rows, &settings);
    assert_int_equal(model_rows(model)->rows, rows->rows);
    assert_int_equal(model_scores(model, 0)->rows, SEARCH_MAX_ROWS);
    AUTO_FREE double *predictions = NEW(double, rows->rows);
    Tuning tuning;
    assert_ok(tune_model(rows, &settings, &tuning, predictions, &error));
    assert_near(scores_of(rows->y, predictions, rows->rows, 1).rmse, 0.1, 0.005);
}

TEST(a_rare_value_is_in_the_sample_of_a_large_table) {
    AUTO(Dataset) rows = linear_rows(8 * SEARCH_MAX_ROWS, 0.1);
    const TrainSettings settings = plain_settings(METHOD_RIDGE);
    for (size_t rare = 100; rare < 103; rare++) {
        AUTO(Dataset) flagged = dataset_copy(rows);
        change_units(flagged->x, rows->rows, 3, 2, 0, 0);
        flagged->x[3 * rare + 2] = 1;
        AUTO(Model) of_flagged = trained(flagged, &settings);
        assert_described(of_flagged, "constant_inputs", "[]");

        /* The spike spoils the fit, so the scores must not be those of clean rows. */
        AUTO(Dataset) spiked = dataset_copy(rows);
        spiked->x[3 * rare] = -9999;
        AUTO(Model) of_spiked = trained(spiked, &settings);
        AUTO_FREE double *found = predictions_of(of_spiked, rows);
        assert_between(scores_of(rows->y, found, rows->rows, 1).rmse / model_scores(of_spiked, 0)->rmse, 0, 1.1);
    }
}

TEST(auto_samples_a_large_table_and_says_so) {
    AUTO(Dataset) rows = friedman_rows(100000, 5, 1, 1);
    TrainSettings settings = quick_settings(METHOD_AUTO);
    settings.screen = SCREEN_OFF;
    settings.epochs = 10; /* so that the SVR wins */
    settings.c = settings.gamma = (Candidates){1, {1}};
    AUTO(Model) model = trained(rows, &settings);
    assert_described(model, "notes", "settings come from 2000 rows and scores from 5000");
    assert_described(model, "notes", "is fitted on 10000 rows");
    assert_described(model, "rows", "100000");
    assert_between(model_rows(model)->rows, SEARCH_MAX_ROWS, 90000);
    AUTO_FREE double *found = predictions_of(model, rows);
    assert_near(scores_of(rows->y, found, rows->rows, 1).rmse / model_scores(model, 0)->rmse, 1, 0.05);
}

RUN_TESTS(CASE(a_rare_value_is_in_the_sample_of_a_large_table), CASE(auto_samples_a_large_table_and_says_so),
          CASE(threads_do_not_change_the_model_but_the_seed_does), CASE(units_and_zeros_change_no_prediction),
          CASE(bulk_and_single_predictions_are_the_same_and_instruction_sets_agree),
          CASE(a_constant_input_is_dropped_and_named), CASE(rows_that_cannot_teach_are_refused_by_cause),
          CASE(the_least_rows_train_with_every_method), CASE(screening_drops_noise_keeps_causes_and_respects_pins),
          CASE(ridge_recovers_a_plane_and_extends_it), CASE(auto_says_when_the_simple_model_wins_and_only_then),
          CASE(auto_takes_the_logarithm_of_a_skewed_input), CASE(it_warns_of_a_leaked_target_and_of_a_useless_model),
          CASE(a_folds_own_targets_do_not_reach_its_predictions),
          CASE(past_the_search_limit_all_rows_are_still_fitted_and_predicted))
