/* What a lab monitor says, and how sure it is, on a simulated mill. */
#include "daemon/engine/monitor.h"
#include "models/train.h"
#include "tests/support/toy_mill.h"

#include "tests/support/testing.h"

TEST(says_how_many_results_it_needs_and_then_calibrates) {
    OPEN_MILL(mill, 1, "");
    mill_run(&mill, 4 * HOUR + 30 * MINUTE);
    assert_int_equal(mill_estimate(&mill)->state, STATE_LEARNING);
    assert_contains(mill_estimate(&mill)->reason, "needs 11 more lab results");
    assert_error(mill_request(&mill, json_pack("{ss ss}", "command", "retrain", "monitor", "strength"), &error),
                 REFUSED, "needs 11 more");
    mill_run(&mill, 11 * HOUR);
    assert_int_equal(mill_estimate(&mill)->state, STATE_OK);
    assert_true(!isnan(mill_estimate(&mill)->value) && isnan(mill_estimate(&mill)->low));
    assert_contains(mill_estimate(&mill)->reason, "not calibrated yet");
    mill_run(&mill, 6 * HOUR);
    assert_between(mill_estimate(&mill)->value, mill_estimate(&mill)->low, mill_estimate(&mill)->high);
    assert_string_equal(mill_estimate(&mill)->reason, "");
}

TEST(finds_the_delay_and_its_interval_holds_nine_in_ten) {
    double coverage = 0;
    const uint64_t seeds = seed_count(2, 20);
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        OPEN_MILL(mill, seed, "");
        mill_run(&mill, 4 * DAY);
        /* Without the delay the error would be 0.043; the window that holds it also holds the period before. */
        assert_between(mill_run(&mill, 5 * DAY), 0, 0.019);
        coverage += (double)mill.inside / (double)mill.answered / (double)seeds;
    }
    assert_between(coverage, 0.86, 0.94);
}

TEST(names_the_inputs_that_move_it_and_blends_all_members) {
    OPEN_MILL(mill, 2, "");
    mill_run(&mill, 4 * DAY);
    while (mill.earlier_glue[2] > -1.5 || mill.earlier_glue[1] > -1.5)
        mill_run(&mill, MILL_PERIOD);
    AUTO(json_t) status = mill_status(&mill);
    const json_t *first = json_array_get(json_object_get(status, "influences"), 0);
    assert_string_equal(json_get_text(first, "input"), "glue");
    assert_near(json_get_number(first, "effect"), 0.05 * mill.earlier_glue[2], 0.04);

    static const char *const names[] = {"gp_sharp", "gp_smooth", "svr", "nn", "ridge"};
    double mixed = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *member = json_array_get(json_object_get(status, "members"), i);
        assert_string_equal(json_get_text(member, "name"), names[i]);
        assert_near(json_get_number(member, "estimate"), mill.strength, 0.06);
        mixed += json_get_number(member, "weight") * json_get_number(member, "estimate");
    }
    assert_near(mixed, mill_estimate(&mill)->value, 1e-6);
}

TEST(carries_on_without_a_sensor_unless_it_carries_the_model) {
    OPEN_MILL(whole, 3, "");
    OPEN_MILL(mill, 3, "");
    mill_run(&whole, 5 * DAY);
    mill_run(&mill, 5 * DAY);
    whole.lab_closed = mill.lab_closed = mill.lost[MILL_HEAT] = true;
    const double usual = mill_run(&whole, DAY), with_twin = mill_run(&mill, DAY);
    assert_int_equal(mill_estimate(&mill)->state, STATE_DEGRADED);
    assert_contains(mill_estimate(&mill)->reason, "heat");
    assert_between(with_twin, 0, 1.25 * usual);

    mill.lost[MILL_TWIN] = true;
    mill_run(&whole, 3 * DAY);
    mill_run(&mill, 3 * DAY);
    assert_int_equal(mill_estimate(&mill)->state, STATE_DEGRADED);
    assert_between(mill.width / whole.width, 1.15, 2);
    assert_between((double)mill.inside / (double)mill.answered, 0.8, 0.98);

    mill.lost[MILL_HEAT] = mill.lost[MILL_TWIN] = false;
    mill.lost[MILL_GLUE] = true;
    mill_run(&mill, 2 * HOUR);
    assert_int_equal(mill_estimate(&mill)->state, STATE_NO_DATA);
    assert_true(isnan(mill_estimate(&mill)->value));
    assert_contains(mill_estimate(&mill)->reason, "too much of the model is missing; missing: glue");
}

TEST(a_new_product_is_doubted_until_it_has_an_offset) {
    OPEN_MILL(mill, 4, "");
    mill_run(&mill, 4 * DAY);
    mill.lab_closed = true;
    mill_run(&mill, HOUR);
    const double usual_width = mill.width;
    mill.grade = 2;
    mill_run(&mill, HOUR);
    assert_int_equal(mill_estimate(&mill)->state, STATE_DEGRADED);
    assert_contains(mill_estimate(&mill)->reason, "no lab result for product B");
    assert_between(mill_estimate(&mill)->high - mill_estimate(&mill)->low, 2.5 * usual_width, 1);
    mill.lab_closed = false;
    mill_run(&mill, 3 * HOUR);
    assert_int_equal(mill_estimate(&mill)->state, STATE_OK);
    assert_between(mill_run(&mill, DAY), 0, 0.025);
    mill.grade = 1;
    mill.lab_closed = true;
    assert_between(mill_run(&mill, 12 * HOUR), 0, 0.025);
    assert_int_equal(mill_rounds(&mill, VERDICT_REFUSED), 0);
}

TEST(follows_a_shift_that_no_sensor_sees) {
    OPEN_MILL(mill, 5, "");
    mill_run(&mill, 5 * DAY);
    mill.shift = -0.08;
    mill_run(&mill, 3 * DAY);
    assert_between(mill_run(&mill, DAY), 0, 0.025);
}

TEST(one_wild_reading_cannot_carry_the_estimate_away) {
    OPEN_MILL(mill, 6, "");
    mill_run(&mill, 3 * DAY);
    mill.inputs[MILL_IDLE] = 1e9;
    assert_between(mill_run(&mill, DAY), 0, 0.06);
    mill_run(&mill, DAY);
    assert_between(mill_run(&mill, DAY), 0, 0.025);
}

TEST(an_input_far_outside_its_training_degrades_the_estimate_and_still_moves_it) {
    OPEN_MILL(mill, 11, "");
    mill_run(&mill, 5 * DAY);
    mill.lab_closed = true;
    for (int period = 0; period < 6; period++) {
        mill.inputs[MILL_HEAT] = -13;
        mill_run(&mill, MILL_PERIOD);
    }
    assert_int_equal(mill_estimate(&mill)->state, STATE_DEGRADED);
    assert_contains(mill_estimate(&mill)->reason, "is far outside what the models have seen");
    assert_between(mill.strength, mill_estimate(&mill)->low, mill_estimate(&mill)->high);
}

TEST(a_stopped_line_has_no_estimate_and_teaches_nothing) {
    OPEN_MILL(mill, 7, "");
    mill_run(&mill, 2 * DAY + 30 * MINUTE);
    AUTO(json_t) before = mill_status(&mill);
    mill.stopped = true;
    mill_run(&mill, 12 * HOUR);
    assert_int_equal(mill_estimate(&mill)->state, STATE_STOPPED);
    assert_int_equal(mill.answered, 0);
    AUTO(json_t) after = mill_status(&mill);
    assert_true(json_equal(json_object_get(before, "results"), json_object_get(after, "results")));
}

/* Of `heat` and `glue` as they are now, in that order, and reading 0.03 high. */
static Model *save_plain_model(Method method, const char *path) {
    static const char *const inputs[] = {"heat", "glue"};
    AUTO(Dataset) table = dataset_create(60, 2, inputs, 1, NULL);
    Random random = random_seeded(1, 2);
    for (size_t row = 0; row < table->rows; row++) {
        const double heat = random_normal(&random), glue = random_normal(&random);
        table->x[2 * row] = 10 + heat;
        table->x[2 * row + 1] = 10 + glue;
        table->y[row] = 0.48 + 0.025 * glue + 0.02 * heat + 0.02 * random_normal(&random);
    }
    TrainSettings settings = train_defaults();
    settings.method = method;
    settings.screen = SCREEN_OFF;
    Model *model = NULL;
    assert_ok(train_model(table, &settings, &model, &error));
    assert_ok(model_save(model, path, &error));
    return model;
}

TEST(preloaded_models_weigh_the_same_and_their_rows_are_reinforced) {
    AUTO(Model) svr = save_plain_model(METHOD_SVR, scratch_path("svr.json"));
    AUTO(Model) ridge = save_plain_model(METHOD_RIDGE, scratch_path("ridge.json"));
    AUTO_FREE char *keys = text_format("models: [%s, %s],", scratch_path("svr.json"), scratch_path("ridge.json"));
    OPEN_MILL(mill, 8, keys);
    mill_run(&mill, HOUR);
    const double inputs[] = {10 + mill.inputs[MILL_HEAT], 10 + mill.inputs[MILL_GLUE]};
    double said[2];
    model_predict(svr, inputs, &said[0]);
    model_predict(ridge, inputs, &said[1]);
    assert_near(mill_estimate(&mill)->value, (said[0] + said[1]) / 2, 1e-6);
    assert_true(mill_estimate(&mill)->bias == 0);

    mill_run(&mill, 4 * HOUR + 30 * MINUTE);
    assert_int_equal(mill_last_round(&mill)->verdict, VERDICT_INSTALLED);
    assert_int_equal(mill_last_round(&mill)->rows, 60 + 5);
    mill_run(&mill, 6 * DAY);
    assert_between(mill_run(&mill, 2 * DAY), 0, 0.022);
}

TEST(saved_models_answer_at_once_at_another_site) {
    OPEN_MILL(first, 9, "");
    mill_run(&first, 5 * DAY);
    const ModelSet *set = playback_models(first.playback, 0);
    assert_ok(model_set_save(set, scratch_path("set.json"), &error));
    AUTO_FREE char *keys = text_format("models: [%s],", scratch_path("set.json"));
    OPEN_MILL(second, 10, keys);
    second.now += 30 * DAY;
    second.lab_closed = true;
    mill_run(&second, HOUR);
    assert_between(mill_run(&second, DAY), 0, 0.025);
    assert_between((double)second.inside / (double)second.answered, 0.8, 1);
    second.lab_closed = false;
    mill_run(&second, 12 * HOUR);
    assert_between(mill_last_round(&second)->rows, set->rows->count + 5, set->rows->count + 12);
}

RUN_TESTS(CASE(says_how_many_results_it_needs_and_then_calibrates),
          CASE(finds_the_delay_and_its_interval_holds_nine_in_ten),
          CASE(names_the_inputs_that_move_it_and_blends_all_members),
          CASE(carries_on_without_a_sensor_unless_it_carries_the_model),
          CASE(a_new_product_is_doubted_until_it_has_an_offset), CASE(follows_a_shift_that_no_sensor_sees),
          CASE(one_wild_reading_cannot_carry_the_estimate_away),
          CASE(an_input_far_outside_its_training_degrades_the_estimate_and_still_moves_it),
          CASE(a_stopped_line_has_no_estimate_and_teaches_nothing),
          CASE(preloaded_models_weigh_the_same_and_their_rows_are_reinforced),
          CASE(saved_models_answer_at_once_at_another_site))
