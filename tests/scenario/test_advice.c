#include "tests/support/advice_study.h"

#include "tests/support/testing.h"

TEST(following_the_advice_saves_resin_and_keeps_rejects_under_the_risk) {
    enum { SEEDS = 3 };
    AdviceStudy study = {.wary_operator = true, .history = 90 * DAY, .length = 5 * DAY, .risk = 0.05};
    double rejects = 0;
    for (study.seed = 10; study.seed < 10 + SEEDS; study.seed++) {
        const AdviceOutcome advised = study_following_advice(study), alone = study_without_advice(study, 0);
        assert_between(advised.advised, 0.5, 1);
        assert_between(advised.resin_percent / alone.resin_percent, 0.8, 0.98);
        rejects += advised.rejects / SEEDS;
    }
    assert_between(rejects, 0, study.risk);
}

TEST(a_fuller_belt_is_advised_for_less_energy_per_tonne) {
    static const char yaml[] = "tags:\n"
                               "  {speed: {period: 1min}, load: {period: 1min}, ambient: {period: 1min},\n"
                               "   power: {period: 1min}, energy: {expr: 1000 * power / load}}\n"
                               "monitors:\n"
                               "  energy:\n"
                               "    target: {tag: energy}\n"
                               "    inputs: [speed, ambient, {tag: load, adjust: {range: [300, 620], effect: down}}]\n"
                               "    baseline: {learn: 5d}\n";
    AUTO(Config) config = NULL;
    char *mistakes = NULL;
    assert_int_equal(config_parse("belt.yaml", yaml, strlen(yaml), &config, &mistakes), OK);
    AUTO(Conveyor) belt = conveyor_create((ConveyorSettings){.seed = 1, .start = SIMULATED_START, .never_stops = true});
    AUTO(Playback) playback = NULL;
    assert_ok(playback_create(config, &(PlaybackOptions){0}, &playback, &error));
    Time now = SIMULATED_START;
    while (feed_conveyor(playback, config, belt, now)->values[CONVEYOR_LOAD] > 450 || now < SIMULATED_START + 6 * DAY)
        now += MINUTE;
    AUTO(json_t) request = json_pack("{ss ss}", "command", "advise", "monitor", "energy");
    AUTO(json_t) reply = NULL;
    assert_ok(playback_request(playback, now + SECOND, request, &reply, &error));
    assert_between(json_get_number(json_object_get(json_object_get(reply, "inputs"), "load"), "setting"), 500, 620);
    assert_true(json_get_number(json_object_get(reply, "then"), "estimate") <
                json_get_number(json_object_get(reply, "now"), "estimate"));
}

RUN_TESTS(CASE(following_the_advice_saves_resin_and_keeps_rejects_under_the_risk),
          CASE(a_fuller_belt_is_advised_for_less_energy_per_tonne))
