/* A week of wet core and low hardener on the simulated press line. */
#include <math.h>

#include "tests/support/alert_log.h"
#include "tests/support/cause_study.h"
#include "tests/support/testing.h"

TEST(a_wet_week_raises_drift_and_is_named) {
    const uint64_t seeds = seed_count(2, 12);
    Score alerts = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        const CauseOutcome outcome = study_cause((CauseStudy){seed, CAUSE_WET_AND_HARDENER, 0.7, 30 * DAY, 7 * DAY});
        assert_between(outcome.drift_hours, 0, 4 * 24);
        assert_between(outcome.clear_hours, 0, 24);
        alerts.right += outcome.alerts.right;
        alerts.all += outcome.alerts.all;
    }
    print_message("the first cause was right in %zu of %zu alerts\n", alerts.right, alerts.all);
    assert_between((double)alerts.right / (double)alerts.all, 0.85, 1);
}

RUN_TESTS(CASE(a_wet_week_raises_drift_and_is_named))
