/* The verify, add, refit loop of a lab monitor, and its gate. */
#include "tests/support/toy_mill.h"

#include "tests/support/testing.h"

TEST(refits_as_results_grow_and_retunes_less_often) {
    OPEN_MILL(mill, 1, "");
    mill_run(&mill, 10 * DAY);
    size_t refits = 0;
    for (size_t i = 0; i < mill.log.rounds.count; i++) {
        const Round *round = &mill.log.rounds.items[i];
        assert_between(round->error_after, 0, 0.1);
        assert_true(i == 0 ? isnan(round->error_before) : round->error_before > 0);
        assert_true(i == 0 || round->rows > round[-1].rows);
        refits += strstr(round->reason, "refitted") != NULL;
    }
    assert_between(mill_rounds(&mill, VERDICT_INSTALLED), 10, 25);
    assert_between(refits, 3, mill.log.rounds.count - 3);
}

TEST(keeps_to_its_period) {
    OPEN_MILL(mill, 2, "retrain: {every: 1d},");
    mill_run(&mill, 5 * DAY);
    assert_int_equal(mill.log.rounds.count, 5);
    for (size_t i = 1; i < mill.log.rounds.count; i++)
        assert_int_equal(mill.log.rounds.items[i].time - mill.log.rounds.items[i - 1].time < DAY + HOUR, true);
}

TEST(leaves_models_alone_while_they_meet_the_goal) {
    OPEN_MILL(mill, 3, "retrain: {accuracy_goal: 0.04},");
    mill_run(&mill, 4 * DAY);
    const size_t installed = mill_rounds(&mill, VERDICT_INSTALLED);
    mill_run(&mill, 3 * DAY);
    assert_int_equal(mill_rounds(&mill, VERDICT_INSTALLED), installed);
    assert_int_equal(mill_last_round(&mill)->verdict, VERDICT_GOAL_MET);
    assert_between(mill_last_round(&mill)->error_before, 0, 0.04);
    mill_reload(&mill, "retrain: {accuracy_goal: 0.005},", NULL);
    mill_run(&mill, DAY);
    assert_true(mill_rounds(&mill, VERDICT_INSTALLED) > installed);
}

TEST(verifies_at_once_when_the_lab_disagrees) {
    OPEN_MILL(mill, 4, "retrain: {every: 30d},");
    mill_run(&mill, 4 * DAY);
    assert_ok(mill_request(&mill, json_pack("{ss ss}", "command", "retrain", "monitor", "strength"), &error));
    mill_run(&mill, 2 * DAY);
    const size_t rounds = mill.log.rounds.count;
    mill.shift = -0.12;
    mill_run(&mill, 12 * HOUR);
    assert_true(mill.log.rounds.count > rounds);
}

TEST(the_gate_keeps_a_run_of_wrong_entries_out) {
    for (uint64_t seed = 1; seed <= seed_count(4, 40); seed++) {
        OPEN_MILL(mill, seed, "");
        mill_run(&mill, 5 * DAY);
        assert_ok(mill_request(&mill, json_pack("{ss ss}", "command", "retrain", "monitor", "strength"), &error));
        const int model = mill_last_round(&mill)->model;
        mill.lab_error = 0.25;
        mill_run(&mill, DAY);
        /* The first few may come in, while they do no clear harm. */
        assert_between(mill_estimate(&mill)->model, model, model + 1);
        const Round *round = mill_last_round(&mill);
        assert_int_equal(round->verdict, VERDICT_REFUSED);
        assert_contains(round->reason, "contradict the older ones");
        assert_true(round->error_after > 1.2 * round->error_before);

        mill.lab_error = 0;
        mill_run(&mill, 2 * DAY);
        assert_int_equal(mill_last_round(&mill)->verdict, VERDICT_INSTALLED);
        const TrainingRows *rows = playback_models(mill.playback, 0)->rows;
        size_t wrong = 0;
        for (size_t row = 0; row < rows->count; row++)
            wrong += rows->observations[row].value > 0.66;
        assert_between(wrong, 0, 1);
        assert_between(mill_run(&mill, DAY), 0, 0.022);
    }
}

TEST(the_gate_refuses_models_that_are_clearly_worse) {
    OPEN_MILL(mill, 10, "");
    mill_run(&mill, 8 * DAY);
    const int model = mill_estimate(&mill)->model;
    mill_reload(&mill, "retrain: {method: svr, c: [0.001], gamma: [100], epsilon: [0.4]},", NULL);
    mill_run(&mill, 2 * DAY);
    assert_int_equal(mill_estimate(&mill)->model, model);
    assert_int_equal(mill_last_round(&mill)->verdict, VERDICT_REFUSED);
    assert_contains(mill_last_round(&mill)->reason, "clearly worse");
}

TEST(the_gate_lets_a_lasting_change_in) {
    OPEN_MILL(mill, 5, "");
    mill_run(&mill, 5 * DAY);
    mill.shift = 0.25;
    mill_run(&mill, 3 * DAY);
    assert_true(mill_rounds(&mill, VERDICT_REFUSED) > 0);
    assert_int_equal(mill_last_round(&mill)->verdict, VERDICT_INSTALLED);
    assert_between(mill_run(&mill, DAY), 0, 0.03);
}

TEST(the_rows_are_bounded_and_keep_a_rare_product) {
    OPEN_MILL(mill, 6, "retrain: {max_rows: 60},");
    mill.grade = 3;
    mill_run(&mill, 8 * HOUR);
    mill.grade = 1;
    mill_run(&mill, 15 * DAY);
    assert_int_equal(mill_last_round(&mill)->rows, 60);
    mill.grade = 3;
    mill.lab_closed = true;
    assert_between(mill_run(&mill, 12 * HOUR), 0, 0.04);
    assert_int_equal(mill_estimate(&mill)->state, STATE_OK);
}

TEST(the_retrain_keys_reach_the_trainers) {
    OPEN_MILL(mill, 7, "retrain: {method: svr, c: [4], gamma: [0.25], epsilon: [0.05]},");
    mill_run(&mill, 2 * DAY);
    const ModelSet *set = playback_models(mill.playback, 0);
    assert_int_equal(model_set_model_count(set), 1);
    const Tuning tuning = model_tuning(model_set_model(set, 0));
    assert_true(tuning.method == METHOD_SVR && tuning.c == 4 && tuning.gamma == 0.25 && tuning.epsilon == 0.05);
    AUTO(json_t) status = mill_status(&mill);
    assert_int_equal(json_array_size(json_object_get(status, "members")), 1);

    mill_reload(&mill, "retrain: {method: nn, hidden: [3], screen: gra},", NULL);
    mill_run(&mill, 12 * HOUR);
    set = playback_models(mill.playback, 0);
    assert_int_equal(model_tuning(model_set_model(set, 0)).hidden, 3);
    assert_false(isnan(mill_estimate(&mill)->low));
}

TEST(the_lag_step_follows_the_pace_of_the_lab) {
    OPEN_MILL(mill, 8, "retrain: {max_rows: 50},");
    mill_run(&mill, DAY);
    assert_int_equal(playback_models(mill.playback, 0)->lags.step, MILL_PERIOD);
    mill.lab_every = 8 * HOUR;
    mill_run(&mill, 14 * DAY);
    assert_int_equal(mill.answered, 14 * DAY / MILL_PERIOD);
    assert_int_equal(playback_models(mill.playback, 0)->lags.step, 30 * MINUTE);
}

TEST(a_lab_that_always_says_the_same_breaks_nothing) {
    OPEN_MILL(mill, 9, "");
    mill.lab_closed = true;
    for (int result = 0; result < 30; result++) {
        mill_run(&mill, HOUR);
        mill_enter(&mill, (LabResult){.sampled = mill.now, .value = 0.5});
    }
    mill_run(&mill, HOUR);
    assert_near(mill_estimate(&mill)->value, 0.5, 1e-4);
    assert_int_equal(mill_rounds(&mill, VERDICT_FAILED), 0);
}

RUN_TESTS(CASE(refits_as_results_grow_and_retunes_less_often), CASE(keeps_to_its_period),
          CASE(leaves_models_alone_while_they_meet_the_goal), CASE(verifies_at_once_when_the_lab_disagrees),
          CASE(the_gate_keeps_a_run_of_wrong_entries_out), CASE(the_gate_refuses_models_that_are_clearly_worse),
          CASE(the_gate_lets_a_lasting_change_in), CASE(the_rows_are_bounded_and_keep_a_rare_product),
          CASE(the_retrain_keys_reach_the_trainers), CASE(the_lag_step_follows_the_pace_of_the_lab),
          CASE(a_lab_that_always_says_the_same_breaks_nothing))
