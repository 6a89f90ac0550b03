/* Gauges that fail, on a small simulated mill: what they said must not become knowledge. */
#include "tests/support/toy_mill.h"

#include "tests/support/testing.h"

/* With sound gauges the error over a day is 0.014 to 0.017; an estimate that knew nothing would have 0.054. */
#define HEALTHY_ERROR 0.02

/* The gauge reads about `level`, and wavers as a live one does. */
static double misread(Mill *mill, MillInput input, double level, Duration duration) {
    double squares = 0;
    for (Duration done = 0; done < duration; done += MILL_PERIOD) {
        mill->readings[input] = level * (1 + 0.01 * sin((double)done));
        squares += pow(mill_run(mill, MILL_PERIOD), 2);
    }
    mill->readings[input] = 0;
    return sqrt(squares * MILL_PERIOD / (double)duration);
}

static Status exclude(Mill *mill, const char *subject, Duration from, Duration to, Error *error) {
    return mill_request(mill,
                        json_pack("{ss ss sI sI}", "command", "exclude", "subject", subject, "from",
                                  (json_int_t)(mill->now - from), "to", (json_int_t)(mill->now - to)),
                        error);
}

TEST(a_stretch_at_the_wrong_scale_is_left_out_and_named) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        OPEN_MILL(mill, seed, "");
        mill_run(&mill, 3 * DAY);
        misread(&mill, MILL_GLUE, 160, 12 * HOUR);
        mill_run(&mill, DAY);
        assert_between(mill_run(&mill, DAY), 0, 0.02);
        assert_ok(mill_request(&mill, json_pack("{ss ss}", "command", "retrain", "monitor", "strength"), &error));
        assert_contains(mill_last_round(&mill)->reason, "wild values of glue");
        assert_between(mill_run(&mill, DAY), 0, HEALTHY_ERROR);
    }
}

TEST(a_far_reading_that_the_lab_belies_is_done_without) {
    OPEN_MILL(mill, 10, "");
    mill_run(&mill, 6 * DAY);
    mill.lost[MILL_TWIN] = true;
    assert_between(misread(&mill, MILL_HEAT, 40, HOUR), 0.1, 1);
    misread(&mill, MILL_HEAT, 40, HOUR);
    assert_between(misread(&mill, MILL_HEAT, 40, 8 * HOUR), 0, 0.04);
    assert_contains(mill_estimate(&mill)->reason, "heat is far outside");
}

TEST(a_fault_code_is_missing_and_not_a_reading) {
    static const double codes[] = {-200, 65535, -32768, 3276.7};
    OPEN_MILL(mill, 4, "");
    mill_run(&mill, 4 * DAY);
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        mill.readings[MILL_HEAT] = codes[i];
        assert_between(mill_run(&mill, 6 * HOUR), 0, 0.025);
        assert_int_equal(mill_estimate(&mill)->state, STATE_DEGRADED);
        assert_contains(mill_estimate(&mill)->reason, "heat");
        mill.readings[MILL_HEAT] = 0;
        assert_between(mill_run(&mill, 6 * HOUR), 0, HEALTHY_ERROR);
        assert_int_equal(mill_estimate(&mill)->state, STATE_OK);
    }
}

TEST(a_true_fall_far_outside_the_training_is_seen_nearly_whole) {
    for (uint64_t seed = 5; seed <= 7; seed++) {
        OPEN_MILL(mill, seed, "");
        mill.shift = 1;
        mill_run(&mill, 6 * DAY);
        mill.lab_closed = true;
        for (int period = 0; period < 72; period++) {
            mill.inputs[MILL_GLUE] = -16;
            mill.readings[MILL_GLUE] = 10 - 16 + 0.01 * sin(period);
            mill_run(&mill, MILL_PERIOD);
        }
        assert_between((1.45 - mill_estimate(&mill)->value) / (1.45 - mill.strength), 0.85, 1.15);
        assert_int_equal(mill_estimate(&mill)->state, STATE_DEGRADED);
    }
}

TEST(days_of_zeros_do_not_become_familiar) {
    OPEN_MILL(mill, 8, "");
    mill_run(&mill, 12 * DAY);
    const Time failed = mill.now;
    for (int period = 0; period < 3 * 144; period++) {
        for (MillInput input = 0; input < MILL_INPUTS; input++)
            mill.readings[input] = 1e-3 * (2 + sin((double)period * (1 + input)));
        mill_run(&mill, MILL_PERIOD);
    }
    assert_ok(mill_request(&mill, json_pack("{ss ss}", "command", "retrain", "monitor", "strength"), &error));
    mill_run(&mill, HOUR);
    assert_non_null(alert_log_find(&mill.log, ALERT_NOVELTY, CHANGE_RAISED, failed));
    assert_null(alert_log_find(&mill.log, ALERT_NOVELTY, CHANGE_CLEARED, failed));
    assert_int_not_equal(mill_estimate(&mill)->state, STATE_OK);
}

TEST(an_excluded_gauge_loses_its_values_and_no_result) {
    OPEN_MILL(mill, 9, "");
    mill_run(&mill, 4 * DAY + 30 * MINUTE);
    assert_ok(exclude(&mill, "idle", 2 * DAY, DAY, &error));
    assert_int_equal(mill_last_round(&mill)->rows, 96);
    mill_run(&mill, MILL_PERIOD);
    assert_int_equal(mill_estimate(&mill)->state, STATE_OK);

    assert_ok(exclude(&mill, "idle", 9 * DAY, 0, &error));
    assert_int_equal(mill_last_round(&mill)->rows, 96);
    assert_between(mill_run(&mill, 12 * HOUR), 0, HEALTHY_ERROR);
    assert_int_equal(mill_estimate(&mill)->state, STATE_DEGRADED);
    assert_contains(mill_estimate(&mill)->reason, "the models have no history of idle");

    assert_ok(mill_request(&mill, json_pack("{ss si}", "command", "include", "id", 2), &error));
    mill_run(&mill, MILL_PERIOD);
    assert_int_equal(mill_estimate(&mill)->state, STATE_OK);

    /* Whether the line ran is not known without this one, so its results go. */
    assert_ok(exclude(&mill, "run", 2 * DAY, DAY, &error));
    assert_between(mill_last_round(&mill)->rows, 72, 84);
}

RUN_TESTS(CASE(a_far_reading_that_the_lab_belies_is_done_without),
          CASE(a_stretch_at_the_wrong_scale_is_left_out_and_named), CASE(a_fault_code_is_missing_and_not_a_reading),
          CASE(a_true_fall_far_outside_the_training_is_seen_nearly_whole), CASE(days_of_zeros_do_not_become_familiar),
          CASE(an_excluded_gauge_loses_its_values_and_no_result))
