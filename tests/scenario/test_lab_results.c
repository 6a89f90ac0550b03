/* Lab results that are late, wrong, corrected, withdrawn or excluded. Most cases run a twin that was spared the
 * trouble. */
#include "tests/support/toy_mill.h"

#include "tests/support/testing.h"

/* The goal is always met, so that no retraining comes between a mistake and its correction. */
#define SETTLED "retrain: {accuracy_goal: 1},"

static void run_both(Mill *a, Mill *b, Duration duration) {
    mill_run(a, duration);
    mill_run(b, duration);
}

static void assert_alike(const Mill *a, const Mill *b, double tolerance) {
    assert_near(mill_estimate(a)->value, mill_estimate(b)->value, tolerance);
    assert_near(mill_estimate(a)->high, mill_estimate(b)->high, tolerance);
}

static int64_t usable(const Mill *mill) {
    AUTO(json_t) status = mill_status(mill);
    return json_get_integer(json_object_get(status, "results"), "usable", -1);
}

static Status retrain(Mill *mill, Error *error) {
    return mill_request(mill, json_pack("{ss ss}", "command", "retrain", "monitor", "strength"), error);
}

TEST(a_correction_undoes_the_wrong_value) {
    OPEN_MILL(mill, 1, SETTLED);
    OPEN_MILL(twin, 1, SETTLED);
    run_both(&mill, &twin, 2 * DAY + 30 * MINUTE);
    const LabResult right = {.sampled = mill.now, .value = mill.strength};
    const LabResult wrong = mill_enter(&mill, (LabResult){.sampled = mill.now, .value = mill.strength + 0.2});
    run_both(&mill, &twin, 3 * HOUR);
    assert_between(fabs(mill_estimate(&mill)->value - mill_estimate(&twin)->value), 1e-5, 0.03);
    LabResult corrected = right;
    corrected.replaces = wrong.id;
    mill_enter(&mill, corrected);
    mill_enter(&twin, right);
    run_both(&mill, &twin, MILL_PERIOD);
    assert_alike(&mill, &twin, 1e-12);
}

TEST(a_withdrawn_result_leaves_the_models_that_were_trained_on_it) {
    OPEN_MILL(mill, 2, SETTLED);
    mill_run(&mill, 2 * DAY + 30 * MINUTE);
    const LabResult wrong = mill_enter(&mill, (LabResult){.sampled = mill.now, .value = mill.strength + 0.2});
    assert_ok(retrain(&mill, &error));
    const Round with_it = *mill_last_round(&mill);
    assert_int_equal(with_it.rows, 49);
    mill_set_standing(&mill, wrong.id, LAB_WITHDRAWN);
    mill_run(&mill, MILL_PERIOD);
    assert_int_equal(mill_last_round(&mill)->model, with_it.model + 1);
    assert_int_equal(mill_last_round(&mill)->rows, 48);
}

TEST(a_withdrawal_outlasts_a_restart_while_the_models_are_pinned) {
    OPEN_MILL(mill, 3, "");
    OPEN_MILL(twin, 3, "");
    Mill *const mills[] = {&mill, &twin};
    for (size_t i = 0; i < 2; i++) {
        mill_run(mills[i], 2 * DAY);
        assert_ok(mill_request(mills[i], json_pack("{ss ss}", "command", "pin", "monitor", "strength"), &error));
        mill_set_standing(mills[i], 7, LAB_WITHDRAWN);
        mill_run(mills[i], DAY);
    }
    mill_reload(&mill, "", NULL);
    run_both(&mill, &twin, MILL_PERIOD);
    assert_alike(&mill, &twin, 1e-9);
}

TEST(a_restart_changes_nothing) {
    OPEN_MILL(mill, 4, "");
    OPEN_MILL(twin, 4, "");
    for (int restart = 0; restart < 6; restart++) {
        run_both(&mill, &twin, 11 * HOUR + 10 * MINUTE);
        mill_reload(&mill, "", NULL);
    }
    run_both(&mill, &twin, MILL_PERIOD);
    assert_int_equal(mill.log.rounds.count, twin.log.rounds.count);
    assert_alike(&mill, &twin, 1e-6);
}

TEST(results_days_late_and_out_of_order_teach_as_much) {
    OPEN_MILL(mill, 5, "");
    LabResult cut[72];
    Random noise = random_seeded(5, 9);
    mill.lab_closed = true;
    for (size_t i = 0; i < COUNT_OF(cut); i++) {
        mill_run(&mill, HOUR);
        cut[i] = (LabResult){.sampled = mill.now, .value = mill.strength + MILL_LAB_NOISE * random_normal(&noise)};
    }
    mill_run(&mill, 2 * DAY);
    for (size_t i = 0; i < COUNT_OF(cut); i++)
        mill_enter(&mill, cut[i * 29 % COUNT_OF(cut)]);
    assert_int_equal(usable(&mill), COUNT_OF(cut));
    assert_between(mill_run(&mill, DAY), 0, 0.024);
}

TEST(a_sample_may_be_tested_twice) {
    OPEN_MILL(mill, 6, "");
    mill_run(&mill, 2 * DAY + 30 * MINUTE);
    for (int again = 0; again < 12; again++)
        mill_enter(&mill, (LabResult){.sampled = mill.latest.sampled, .value = mill.latest.value});
    assert_int_equal(usable(&mill), 48 + 12);
    assert_int_equal(mill_rounds(&mill, VERDICT_FAILED), 0);
    assert_between(mill_run(&mill, DAY), 0, 0.035);
}

TEST(a_slip_is_held_until_confirmed_and_a_low_result_is_believed) {
    OPEN_MILL(mill, 7, "lab: {valid: [0.01, 20]}," SETTLED);
    OPEN_MILL(twin, 7, SETTLED);
    run_both(&mill, &twin, 2 * DAY + 30 * MINUTE);
    const LabResult slip = mill_enter(&mill, (LabResult){.sampled = mill.now, .value = 4.5});
    assert_int_equal(slip.standing, LAB_HELD);
    assert_int_equal(mill_enter(&mill, (LabResult){.sampled = mill.now, .value = 0.045}).standing, LAB_HELD);
    assert_int_equal(mill_enter(&mill, (LabResult){.sampled = mill.now, .value = 0}).standing, LAB_HELD);
    run_both(&mill, &twin, MILL_PERIOD);
    assert_alike(&mill, &twin, 1e-12);
    assert_int_equal(mill_enter(&mill, (LabResult){.sampled = mill.now, .value = 0.15}).standing, LAB_ACCEPTED);
    assert_int_equal(usable(&mill), 49);
    mill_set_standing(&mill, slip.id, LAB_ACCEPTED);
    assert_int_equal(usable(&mill), 50);

    /* Even then it cannot wreck the models. */
    assert_ok(retrain(&mill, &error));
    assert_between(mill_run(&mill, DAY), 0, 0.045);
}

TEST(an_excluded_period_leaves_the_models_and_comes_back) {
    OPEN_MILL(mill, 8, SETTLED);
    mill_run(&mill, 3 * DAY + 30 * MINUTE);
    assert_ok(retrain(&mill, &error));
    assert_int_equal(mill_last_round(&mill)->rows, 72);
    assert_ok(mill_request(&mill,
                           json_pack("{ss ss sI sI ss}", "command", "exclude", "subject", "strength", "from",
                                     (json_int_t)(mill.now - 2 * DAY), "to", (json_int_t)(mill.now - DAY), "reason",
                                     "dirty gauge"),
                           &error));
    assert_between(mill_last_round(&mill)->rows, 40, 48);
    assert_int_equal(mill_last_round(&mill)->verdict, VERDICT_INSTALLED);
    assert_ok(mill_request(&mill, json_pack("{ss si}", "command", "include", "id", 1), &error));
    assert_int_equal(mill_last_round(&mill)->rows, 72);
    const size_t rounds = mill.log.rounds.count;
    assert_ok(mill_request(&mill, json_pack("{ss}", "command", "refresh"), &error));
    assert_int_equal(mill.log.rounds.count, rounds);
}

TEST(new_inputs_rebuild_the_rows_from_history) {
    OPEN_MILL(mill, 9, "");
    mill_run(&mill, 3 * DAY + 30 * MINUTE);
    const int model = mill_estimate(&mill)->model;
    mill_reload(&mill, "", "heat, {tag: glue, delay: 30min}");
    assert_between(mill_run(&mill, 2 * HOUR), 0, 0.012);
    assert_int_equal(mill.answered, 12);
    assert_int_equal(mill_estimate(&mill)->model, model + 1);
}

RUN_TESTS(CASE(a_correction_undoes_the_wrong_value), CASE(a_withdrawn_result_leaves_the_models_that_were_trained_on_it),
          CASE(a_withdrawal_outlasts_a_restart_while_the_models_are_pinned), CASE(a_restart_changes_nothing),
          CASE(results_days_late_and_out_of_order_teach_as_much), CASE(a_sample_may_be_tested_twice),
          CASE(a_slip_is_held_until_confirmed_and_a_low_result_is_believed),
          CASE(an_excluded_period_leaves_the_models_and_comes_back), CASE(new_inputs_rebuild_the_rows_from_history))
