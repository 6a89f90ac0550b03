/* The example press monitor on the simulated line. tests/bench/press_estimates.c measures the same at length. */
#include "tests/support/alert_log.h"
#include "tests/support/press_study.h"

#include "tests/support/testing.h"

static double error_ratio(PressStudy ours, PressStudy peer) {
    double squares = 0, peer_squares = 0;
    for (uint64_t seed = 1; seed <= seed_count(1, 6); seed++) {
        ours.seed = peer.seed = seed;
        squares += pow(press_study_error(ours), 2);
        peer_squares += pow(press_study_error(peer), 2);
    }
    return sqrt(squares / peer_squares);
}

TEST(tracking_by_distance_beats_fixed_delays) {
    const PressStudy tracked = {.period = 30 * SECOND, .history = 60 * DAY, .length = 4 * DAY, .changing_speed = true};
    PressStudy fixed = tracked;
    fixed.fixed_delays = true;
    assert_between(error_ratio(tracked, fixed), 0, 0.97);
}

TEST(a_short_period_costs_no_accuracy) {
    const PressStudy fast = {.period = 5 * SECOND, .history = 20 * DAY, .length = 2 * DAY};
    PressStudy slow = fast;
    slow.period = MINUTE;
    assert_between(error_ratio(fast, slow), 0, 1.05);
}

RUN_TESTS(CASE(tracking_by_distance_beats_fixed_delays), CASE(a_short_period_costs_no_accuracy))
