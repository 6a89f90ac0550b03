#include "models/reinforcement.h"

#include "tests/support/testing.h"

static const double predicted[] = {97, 104, NAN, 50}, measured[] = {100, 100, 100, NAN};

TEST(the_goal_decides_between_refitting_and_leaving_alone) {
    const Verification tight = reinforcement_verify((ReinforcementRule){ERROR_RMS, 3.5, 2}, predicted, measured, 4);
    assert_int_equal(tight.step, STEP_REFIT);
    assert_int_equal(tight.rows, 3);
    assert_near(tight.error, sqrt(12.5), 1e-12);
    const Verification loose =
        reinforcement_verify((ReinforcementRule){ERROR_RELATIVE, 0.04, 2}, predicted, measured, 4);
    assert_int_equal(loose.step, STEP_GOAL_MET);
    assert_near(loose.error, 0.035, 1e-12);
}

TEST(without_a_goal_enough_rows_mean_a_refit) {
    assert_int_equal(reinforcement_verify((ReinforcementRule){ERROR_RMS, NAN, 3}, measured, measured, 4).step,
                     STEP_REFIT);
    assert_int_equal(reinforcement_verify((ReinforcementRule){ERROR_RMS, NAN, 4}, measured, measured, 4).step,
                     STEP_WAIT);
    assert_int_equal(reinforcement_verify((ReinforcementRule){ERROR_RMS, NAN, 0}, NULL, NULL, 0).step, STEP_WAIT);
}

TEST(rows_that_were_not_predicted_do_not_meet_the_goal) {
    assert_int_equal(reinforcement_verify((ReinforcementRule){ERROR_RMS, 10, 3}, predicted, measured, 4).step,
                     STEP_REFIT);
}

RUN_TESTS(CASE(the_goal_decides_between_refitting_and_leaving_alone), CASE(without_a_goal_enough_rows_mean_a_refit),
          CASE(rows_that_were_not_predicted_do_not_meet_the_goal))
