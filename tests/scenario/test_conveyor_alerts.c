/* The simulated conveyor with default settings: how soon faults are told, and how rarely anything else is. */
#include "models/statistics.h"
#include "tests/support/alert_log.h"
#include "tests/support/simulated.h"
#include "tests/support/testing.h"

enum { MOST_SEEDS = 20 };
static const Time START = SIMULATED_START, ONSET = SIMULATED_START + 20 * DAY;

/* Restarts the engine every `restart_every`, unless that is 0. */
static AlertLog run(ConveyorSettings settings, Duration length, Duration restart_every) {
    AlertLog log = {0};
    settings.start = START;
    AUTO(Config) config = conveyor_example(MINUTE);
    AUTO(Conveyor) conveyor = conveyor_create(settings);
    AUTO(Playback) playback = alert_log_playback(&log, config);
    for (Time now = START; now < START + length; now += MINUTE) {
        feed_conveyor(playback, config, conveyor, now);
        if (restart_every && (now - START) % restart_every == restart_every - MINUTE) {
            playback_advance(playback, now + 40 * SECOND);
            assert_ok(playback_restart(playback, config, now + 41 * SECOND, &error));
        }
    }
    return log;
}

TEST(a_healthy_year_gives_under_half_an_alert_a_month) {
    const uint64_t seeds = seed_count(1, 10);
    size_t raised = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        AUTO_LOG log = run((ConveyorSettings){.seed = seed}, 375 * DAY, 0);
        assert_between(alert_log_count(&log, ALERT_KIND_COUNT, CHANGE_RAISED), 0, 12);
        raised += alert_log_count(&log, ALERT_KIND_COUNT, CHANGE_RAISED);
    }
    print_message("healthy: %.2f alerts a month (%d years)\n", (double)raised / (12 * (double)seeds), (int)seeds);
    assert_between(raised, 0, 6 * seeds);
}

TEST(a_seizing_idler_is_one_alert_that_is_never_learnt_away) {
    const uint64_t seeds = MOST_SEEDS; /* the delay varies by a day from seed to seed */
    double hours[MOST_SEEDS];
    for (uint64_t seed = 0; seed < seeds; seed++) {
        AUTO_LOG log = run((ConveyorSettings){.seed = seed, .wear = {.size = 0.1, .from = ONSET, .ramp = 20 * DAY}},
                           (seed < seed_count(2, MOST_SEEDS) ? 60 : 27) * DAY, 0);
        hours[seed] = alert_log_hours(&log, ALERT_DRIFT, ONSET);
        assert_between(hours[seed], 0, 6 * 24);
        assert_between(alert_log_count(&log, ALERT_DRIFT, CHANGE_RAISED), 1, 3);
        assert_int_equal(alert_log_open(&log, ALERT_DRIFT), 1);
        assert_null(alert_log_find(&log, ALERT_DRIFT, CHANGE_CLEARED, ONSET + 7 * DAY));
    }
    print_delays("0.5% more a day", hours, seeds);
    assert_between(median_of(hours, seeds), 0, 4.5 * 24);
}

TEST(a_sudden_drag_is_told_within_hours_and_clears_after_its_repair) {
    const uint64_t seeds = seed_count(3, MOST_SEEDS);
    const Time repair = ONSET + 5 * DAY;
    double hours[MOST_SEEDS];
    for (uint64_t seed = 0; seed < seeds; seed++) {
        AUTO_LOG log =
            run((ConveyorSettings){.seed = seed, .wear = {.size = 0.04, .from = ONSET, .until = repair}}, 30 * DAY, 0);
        hours[seed] = alert_log_hours(&log, ALERT_DRIFT, ONSET);
        assert_between(hours[seed], 0, 24);
        const AlertEvent *cleared = alert_log_find(&log, ALERT_DRIFT, CHANGE_CLEARED, ONSET);
        assert_non_null(cleared);
        assert_between(cleared->time, repair, repair + 5 * DAY);
        const char *message = alert_log_find(&log, ALERT_DRIFT, CHANGE_RAISED, ONSET)->message;
        assert_contains(message, "cv01.power: power ");
        assert_contains(message, " kW) above normal for this ");
        assert_contains(message, "Action: Walk the belt");
    }
    print_delays("4% step", hours, seeds);
    assert_between(median_of(hours, seeds), 0, 8);
}

TEST(a_first_winter_is_learnt_and_is_not_drift) {
    const uint64_t seeds = seed_count(1, 10);
    const Time midwinter = START + 200 * DAY;
    size_t drifts = 0, novelties = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        AUTO_LOG log = run((ConveyorSettings){.seed = seed, .seasons = true, .wear = {.size = 0.05, .from = midwinter}},
                           220 * DAY, 0);
        assert_between(alert_log_hours(&log, ALERT_DRIFT, midwinter), 0, 48);
        assert_int_equal(alert_log_open(&log, ALERT_DRIFT), 1);
        assert_between(alert_log_count(&log, ALERT_KIND_COUNT, CHANGE_RAISED), 1, 9);
        drifts += alert_log_count(&log, ALERT_DRIFT, CHANGE_RAISED) - 1;
        novelties += alert_log_count(&log, ALERT_NOVELTY, CHANGE_RAISED);
    }
    print_message("first winter: %.2f false drift and %.2f novelty alerts in 200 days (%d seeds)\n",
                  (double)drifts / (double)seeds, (double)novelties / (double)seeds, (int)seeds);
    assert_between(drifts, 0, seeds);
    assert_between(drifts + novelties, 0, 6 * seeds);
}

TEST(a_frozen_sensor_is_one_sensor_alert_and_no_drift) {
    const ConveyorSignal signals[] = {CONVEYOR_LOAD, CONVEYOR_POWER, CONVEYOR_AMBIENT};
    const uint64_t seeds = seed_count(3, MOST_SEEDS);
    double hours[MOST_SEEDS];
    for (uint64_t seed = 0; seed < seeds; seed++) {
        const FrozenSensor frozen = {signals[seed % COUNT_OF(signals)],
                                     {.size = 1, .from = ONSET, .until = ONSET + 2 * DAY}};
        AUTO_LOG log = run((ConveyorSettings){.seed = seed, .never_stops = true, .frozen = frozen}, 24 * DAY, 0);
        hours[seed] = alert_log_hours(&log, ALERT_SENSOR, ONSET);
        assert_between(hours[seed], 0, 0.5);
        assert_int_equal(alert_log_count(&log, ALERT_SENSOR, CHANGE_RAISED), 1);
        assert_int_equal(alert_log_count(&log, ALERT_SENSOR, CHANGE_CLEARED), 1);
        assert_between(alert_log_hours(&log, ALERT_DRIFT, ONSET), 48, INFINITY);
    }
    print_delays("frozen sensor", hours, seeds);
}

TEST(restarts_repeat_and_lose_no_alert) {
    for (uint64_t seed = 1; seed <= seed_count(1, 10); seed++) {
        const ConveyorSettings settings = {
            .seed = seed,
            .wear = {.size = 0.06, .from = ONSET, .ramp = DAY, .until = ONSET + 3 * DAY},
            .frozen = {CONVEYOR_LOAD, {.size = 1, .from = ONSET + DAY, .until = ONSET + 2 * DAY}}};
        AUTO_LOG steady = run(settings, 27 * DAY, 0);
        AUTO_LOG restarted = run(settings, 27 * DAY, 7 * HOUR);
        assert_between(steady.events.count, 4, 8);
        assert_int_equal(restarted.events.count, steady.events.count);
        for (size_t i = 0; i < steady.events.count; i++) {
            assert_int_equal(restarted.events.items[i].kind, steady.events.items[i].kind);
            assert_int_equal(restarted.events.items[i].change, steady.events.items[i].change);
            assert_near(restarted.events.items[i].time, steady.events.items[i].time, 0);
        }
    }
}

TEST(a_restart_does_not_believe_what_a_frozen_sensor_said) {
    AUTO_LOG log = {0};
    AUTO(Config) config = conveyor_example(MINUTE);
    AUTO(Conveyor)
    conveyor = conveyor_create((ConveyorSettings){
        .seed = 1, .start = START, .never_stops = true, .frozen = {CONVEYOR_LOAD, {.size = 1, .from = ONSET}}});
    AUTO(Playback) playback = alert_log_playback(&log, config);
    const Time end = ONSET + 5 * HOUR;
    for (Time now = START; now <= end; now += MINUTE)
        feed_conveyor(playback, config, conveyor, now);
    playback_advance(playback, end + 40 * SECOND);
    const Estimate before = *engine_estimate(playback_engine(playback), 0);
    assert_ok(playback_restart(playback, config, end + 41 * SECOND, &error));
    playback_advance(playback, end + 42 * SECOND);
    const Estimate *after = engine_estimate(playback_engine(playback), 0);
    assert_contains(after->reason, "load (frozen)");
    assert_near(after->high - after->low, before.high - before.low, 0.05 * (before.high - before.low));
}

TEST(a_crash_just_after_an_alert_keeps_what_raised_it) {
    const FrozenSensor frozen = {CONVEYOR_LOAD, {.size = 1, .from = ONSET + DAY}};
    AUTO_LOG log = {0};
    AUTO(Config) config = conveyor_example(MINUTE);
    AUTO(Conveyor)
    conveyor = conveyor_create((ConveyorSettings){
        .seed = 1, .start = START, .never_stops = true, .wear = {.size = 0.04, .from = ONSET}, .frozen = frozen});
    AUTO(Playback) playback = alert_log_playback(&log, config);
    for (Time now = START; now < ONSET + 2 * DAY; now += MINUTE) {
        const size_t before = log.events.count;
        feed_conveyor(playback, config, conveyor, now);
        playback_advance(playback, now + 40 * SECOND);
        if (log.events.count > before)
            assert_ok(playback_crash(playback, config, now + 41 * SECOND, &error));
    }
    assert_int_equal(log.events.count, 2);
    assert_true(alert_log_open(&log, ALERT_DRIFT) && alert_log_open(&log, ALERT_SENSOR));
    assert_contains(engine_estimate(playback_engine(playback), 0)->reason, "load (frozen)");
}

RUN_TESTS(CASE(a_healthy_year_gives_under_half_an_alert_a_month),
          CASE(a_seizing_idler_is_one_alert_that_is_never_learnt_away),
          CASE(a_sudden_drag_is_told_within_hours_and_clears_after_its_repair),
          CASE(a_first_winter_is_learnt_and_is_not_drift), CASE(a_frozen_sensor_is_one_sensor_alert_and_no_drift),
          CASE(restarts_repeat_and_lose_no_alert), CASE(a_restart_does_not_believe_what_a_frozen_sensor_said),
          CASE(a_crash_just_after_an_alert_keeps_what_raised_it))
