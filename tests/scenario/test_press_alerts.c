/* The simulated press line with default settings: how soon faults are told, and how rarely anything else is. */
#include "models/statistics.h"
#include "tests/support/alert_log.h"
#include "tests/support/simulated.h"
#include "tests/support/testing.h"

enum { MOST_SEEDS = 20 };
static const Time START = SIMULATED_START, ONSET = SIMULATED_START + 30 * DAY;

/* From `restart_from` on, unless that is NEVER, the engine is restarted every five hours. */
static AlertLog run(PressSettings settings, Time end, Time restart_from) {
    AlertLog log = {0};
    settings.start = START;
    AUTO(Config) config = press_example(MINUTE);
    AUTO(Press) press = press_create(settings);
    AUTO(Playback) playback = alert_log_playback(&log, config);
    for (Time now = START; now < end; now += MINUTE) {
        feed_press(playback, config, press, now);
        if (now >= restart_from && (now - restart_from) % (5 * HOUR) == 0) {
            playback_advance(playback, now + 40 * SECOND);
            assert_ok(playback_restart(playback, config, now + 41 * SECOND, &error));
        }
    }
    return log;
}

static size_t raised_between(const AlertLog *log, AlertKind kind, Time from, Time to) {
    size_t count = 0;
    for (const AlertEvent *event; (event = alert_log_find(log, kind, CHANGE_RAISED, from)) && event->time < to; count++)
        from = event->time + 1;
    return count;
}

/* A board that the lab finds under its limit is a fact, and even a healthy line makes a few. */
static size_t false_alerts(const AlertLog *log) {
    size_t count = 0;
    for (size_t i = 0; i < log->events.count; i++)
        count += log->events.items[i].change == CHANGE_RAISED && !strstr(log->events.items[i].message, "the lab measured");
    return count;
}

TEST(a_healthy_line_gives_at_most_one_false_alert_a_month) {
    const uint64_t seeds = seed_count(1, 6), months = seed_count(4, 12);
    size_t total = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        AUTO_LOG log = run((PressSettings){.seed = seed}, START + (Duration)months * 30 * DAY + 10 * HOUR, NEVER);
        total += false_alerts(&log);
    }
    print_message("healthy: %.2f false alerts a month (%d months)\n", (double)total / (double)(seeds * months), (int)(seeds * months));
    assert_between(total, 0, seeds * months);
}

TEST(falling_glue_flow_is_drift_before_it_is_scrap) {
    const uint64_t seeds = seed_count(2, MOST_SEEDS);
    double hours[MOST_SEEDS];
    size_t blamed = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        const Fault loss = {.size = 0.4, .from = ONSET, .ramp = 4 * DAY};
        AUTO_LOG log = run((PressSettings){.seed = seed, .glue_loss = loss}, ONSET + 5 * DAY, NEVER);
        hours[seed] = alert_log_hours(&log, ALERT_DRIFT, ONSET);
        assert_between(hours[seed], 0, 5 * 24);
        assert_between(raised_between(&log, ALERT_DRIFT, ONSET, NEVER), 1, 2);
        blamed += strstr(alert_log_find(&log, ALERT_DRIFT, CHANGE_RAISED, ONSET)->message, "lowered most by core_resin") != NULL;
    }
    print_delays("glue flow falling 10% a day", hours, seeds);
    assert_between(median_of(hours, seeds), 0, 72);
    assert_between(blamed, seeds / 2, seeds);
}

TEST(a_bad_resin_batch_that_no_sensor_sees_is_a_model_alert) {
    const uint64_t seeds = seed_count(2, MOST_SEEDS);
    double hours[MOST_SEEDS];
    for (uint64_t seed = 0; seed < seeds; seed++) {
        const Fault batch = {.size = 0.25, .from = ONSET, .until = ONSET + 3 * DAY};
        AUTO_LOG log = run((PressSettings){.seed = seed, .bad_resin = batch}, ONSET + 3 * DAY, NEVER);
        hours[seed] = alert_log_hours(&log, ALERT_MODEL, ONSET);
        assert_between(raised_between(&log, ALERT_MODEL, ONSET, NEVER), 0, 2);
    }
    print_delays("resin 25% weaker", hours, seeds);
    assert_between(median_of(hours, seeds), 0, 36);
}

TEST(a_frozen_sensor_is_one_alert_and_restarts_repeat_none) {
    const uint64_t seeds = seed_count(1, MOST_SEEDS);
    const Time onset = START + 12 * DAY, repair = onset + DAY;
    double hours[MOST_SEEDS];
    for (uint64_t seed = 0; seed < seeds; seed++) {
        const FrozenSensor frozen = {PRESS_MOISTURE, {.size = 1, .from = onset, .until = repair}};
        AUTO_LOG log = run((PressSettings){.seed = seed, .frozen = frozen}, repair + 4 * HOUR, onset - HOUR);
        hours[seed] = alert_log_hours(&log, ALERT_SENSOR, onset);
        assert_between(hours[seed], 0, 3);
        assert_int_equal(alert_log_count(&log, ALERT_SENSOR, CHANGE_RAISED), 1);
        assert_int_equal(alert_log_count(&log, ALERT_SENSOR, CHANGE_CLEARED), 1);
    }
    print_delays("frozen moisture sensor", hours, seeds);
}

RUN_TESTS(CASE(a_healthy_line_gives_at_most_one_false_alert_a_month), CASE(falling_glue_flow_is_drift_before_it_is_scrap),
          CASE(a_bad_resin_batch_that_no_sensor_sees_is_a_model_alert), CASE(a_frozen_sensor_is_one_alert_and_restarts_repeat_none))
