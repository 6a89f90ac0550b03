#include "tests/support/advice_study.h"

#include "tests/support/testing.h"

TEST(following_the_advice_saves_resin_and_keeps_rejects_under_the_risk) {
    const AdviceStudy study = {.seed = 11, .wary_operator = true, .history = 90 * DAY, .length = 5 * DAY, .risk = 0.05};
    const AdviceOutcome advised = study_following_advice(study), alone = study_without_advice(study, 0);
    assert_between(advised.advised, 0.5, 1);
    assert_between(advised.resin_percent / alone.resin_percent, 0.8, 0.98);
    assert_between(advised.rejects, 0, study.risk);
}

RUN_TESTS(CASE(following_the_advice_saves_resin_and_keeps_rejects_under_the_risk))
