#include "base/random.h"
#include "models/ensemble/predictor.h"
#include "models/ensemble/train_online.h"
#include "models/ensemble/wild.h"

#include "tests/support/testing.h"

/* A made-up line. Glue, thickness and speed go by the product, and moisture does not. Bond is 1.3 times the limit, and
 * rises by 1.5% for each 1% of glue. */
enum { GLUE, THICKNESS, SPEED, MOISTURE, INPUTS, WIDTH = 2 * INPUTS, PRODUCTS = 6 };

static const double usual[PRODUCTS][INPUTS] = {{40, 18, 300, 7}, {60, 16, 340, 7}, {30, 28, 190, 7},
                                               {46, 12, 450, 7}, {52, 22, 250, 7}, {70, 38, 140, 7}};
static const double limits[PRODUCTS] = {0.35, 0.45, 0.25, 0.4, 0.4, 0.6};

static void make_board(size_t product, double glue_share, double *features) {
    for (size_t i = 0; i < WIDTH; i++)
        features[i] = usual[product][i % INPUTS] * (i % INPUTS == GLUE ? glue_share : 1);
}

static double bond_of(size_t product, double glue_share) {
    return 1.3 * limits[product] * (1 + 1.5 * (glue_share - 1));
}

static Observation observation_at(size_t row, size_t product, double value) {
    const Time time = (Time)row * 4 * HOUR;
    Observation observation = observation_of((RowKey)row, value, time, time + HOUR, 1 + (ProductId)product);
    observation.limit = limits[product];
    return observation;
}

/* Of all products but the last. */
static TrainingRows *made_up_line(size_t count, uint64_t seed) {
    TrainingRows *rows = training_rows_create(&(FeatureLayout){INPUTS, 2, {1, 2}}, NULL, count);
    Random random = random_seeded(seed, 0);
    for (size_t row = 0; row < count; row++) {
        const size_t product = row / 2 % (PRODUCTS - 1);
        const double glue_share = 1 + 0.03 * random_normal(&random);
        double features[WIDTH];
        make_board(product, glue_share, features);
        for (size_t i = 0; i < WIDTH; i++)
            features[i] *= 1 + 0.004 * random_normal(&random);
        const Observation observation =
            observation_at(row, product, bond_of(product, glue_share) * (1 + 0.02 * random_normal(&random)));
        training_rows_add(rows, features, WIDTH, &observation);
    }
    return rows;
}

static TrainingResult trained_on(const TrainingRows *rows) {
    OnlineHistory history = {0};
    return train_online(ONLINE_REFIT, &(EnsembleSettings){online_defaults(), 1000, NAN}, rows, NULL, &history);
}

static Prediction ask(Predictor *predictor, size_t product, const double *features) {
    return predictor_predict(predictor, &(ModelQuery){features, 200 * DAY, 1 + (ProductId)product}, DEVIATION_EXACT);
}

TEST(few_results_teach_all_products_what_glue_does) {
    for (uint64_t seed = 1; seed <= 5; seed++) {
        AUTO(TrainingRows) rows = made_up_line(60, seed);
        AUTO_RESULT result = trained_on(rows);
        AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
        double features[WIDTH];
        for (size_t product = 0; product < PRODUCTS - 1; product++) {
            make_board(product, 0.95, features);
            assert_near(ask(predictor, product, features).value / bond_of(product, 0.95), 1, 0.04);
        }
    }
}

TEST(a_new_product_starts_from_its_limit_and_a_known_one_ignores_an_edit_of_it) {
    AUTO(TrainingRows) rows = made_up_line(60, 6);
    AUTO_RESULT result = trained_on(rows);
    AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
    double features[WIDTH];
    make_board(PRODUCTS - 1, 1, features);
    predictor_expect(predictor, PRODUCTS, limits[PRODUCTS - 1]);
    const Prediction first = ask(predictor, PRODUCTS - 1, features);
    assert_true(first.new_product);
    assert_near(first.value / bond_of(PRODUCTS - 1, 1), 1, 0.05);

    Observation observation = observation_at(60, PRODUCTS - 1, bond_of(PRODUCTS - 1, 1));
    predictor_observe(predictor, features, &observation);
    make_board(PRODUCTS - 1, 0.9, features);
    const double thin = ask(predictor, PRODUCTS - 1, features).value;
    assert_near(thin / bond_of(PRODUCTS - 1, 0.9), 1, 0.05);
    predictor_expect(predictor, PRODUCTS, 0.9);
    assert_true(ask(predictor, PRODUCTS - 1, features).value == thin);
}

TEST(a_changeover_is_flagged_and_is_no_fault_but_a_lasting_leap_is) {
    AUTO(TrainingRows) rows = made_up_line(100, 7);
    AUTO_RESULT result = trained_on(rows);
    AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
    double features[WIDTH];
    make_board(2, 1, features);
    Prediction prediction = ask(predictor, 1, features);
    assert_near(prediction.value / bond_of(1, 1), 1, 0.05);
    assert_true(prediction.far_input != NONE);

    make_board(1, 1, features);
    features[GLUE] = usual[0][GLUE];
    prediction = ask(predictor, 1, features);
    assert_true(prediction.far_input == GLUE);
    features[INPUTS + GLUE] = usual[0][GLUE];
    assert_near(ask(predictor, 1, features).value / bond_of(1, 1), 0.5, 0.1);

    make_board(1, 1, features);
    memcpy(features + INPUTS, usual[2], sizeof usual[2]);
    prediction = ask(predictor, 1, features);
    assert_near(prediction.value / bond_of(1, 1), 1, 0.02);
    assert_true(prediction.far_input == NONE);
}

/* The error in the next board after each of three results that are 15% low. */
static double error_after_a_jump(uint64_t seed, bool recorded) {
    AUTO(TrainingRows) rows = made_up_line(200, seed);
    if (recorded)
        changes_add(&rows->changes, rows->observations[199].time + HOUR);
    AUTO_RESULT result = trained_on(rows);
    AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
    double features[WIDTH], worst = 0;
    for (size_t product = 0; product < 3; product++) {
        make_board(product, 1, features);
        Observation observation = observation_at(200 + product, product, 0.85 * bond_of(product, 1));
        predictor_observe(predictor, features, &observation);
        make_board(product + 1, 1, features);
        const ModelQuery next = {features, observation.time + 2 * HOUR, 2 + (ProductId)product};
        const double value = predictor_predict(predictor, &next, DEVIATION_EXACT).value;
        worst = fmax(worst, fabs(value / (0.85 * bond_of(product + 1, 1)) - 1));
    }
    return worst;
}

TEST(a_recorded_change_is_learnt_from_its_first_result) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        assert_between(error_after_a_jump(seed, true), 0, 0.06);
        assert_between(error_after_a_jump(seed, false), 0.12, 0.2);
    }
}

TEST(norms_read_back_and_damaged_ones_do_not) {
    AUTO(TrainingRows) rows = made_up_line(40, 8);
    AUTO(Norms) norms = norms_create(rows), *read = NULL;
    AUTO(json_t) saved = norms_to_json(norms);
    assert_true(norms_from_json(saved, &rows->layout, &read));
    AUTO(json_t) again = norms_to_json(read);
    assert_true(json_equal(saved, again));
    json_object_set_new(json_array_get(json_object_get(saved, "inputs"), 0), "index", json_integer(INPUTS));
    Norms *unread;
    assert_false(norms_from_json(saved, &rows->layout, &unread));
}

TEST(only_values_that_no_gauge_gave_are_wild) {
    AUTO(TrainingRows) rows = made_up_line(200, 9);
    Random random = random_seeded(9, 1);
    for (size_t row = 0; row < rows->count; row++) {
        double *features = row_features(rows, row);
        features[MOISTURE] = exp(1.5 * random_normal(&random));
        features[SPEED] = (row % 17 == 0 ? 50 : 0) + 0.01 * random_normal(&random);
        if (row >= 100 && row < 103) {
            features[GLUE] /= 4;
            rows->observations[row].value /= 3;
        }
    }
    assert_int_equal(blank_wild_values(rows).inputs, 0);
    for (size_t row = 30; row < 36; row++)
        row_features(rows, row)[THICKNESS] *= 16;
    const WildValues wild = blank_wild_values(rows);
    assert_true(wild.inputs == 1 && wild.worst == THICKNESS && wild.rows == 6);
    assert_true(isnan(row_features(rows, 30)[INPUTS + THICKNESS]) && !isnan(row_features(rows, 30)[GLUE]));
}

RUN_TESTS(CASE(a_recorded_change_is_learnt_from_its_first_result), CASE(few_results_teach_all_products_what_glue_does),
          CASE(a_new_product_starts_from_its_limit_and_a_known_one_ignores_an_edit_of_it),
          CASE(a_changeover_is_flagged_and_is_no_fault_but_a_lasting_leap_is),
          CASE(norms_read_back_and_damaged_ones_do_not), CASE(only_values_that_no_gauge_gave_are_wild))
