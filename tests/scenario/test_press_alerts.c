/* The simulated press line with default settings: how soon faults are told, and how rarely anything else is. */
#include "models/statistics.h"
#include "tests/support/alert_log.h"
#include "tests/support/simulated.h"
#include "tests/support/testing.h"

enum { MOST_SEEDS = 20 };
static const Time START = SIMULATED_START, ONSET = SIMULATED_START + 30 * DAY;

typedef ARRAY(Time) Times;

/* From `restart_from` on, unless that is NEVER, the engine is restarted every five hours. `scrap` may be NULL; it gets
 * the times at which the board at the saw was truly under its limit. */
static AlertLog run(PressSettings settings, Time end, Time restart_from, Times *scrap) {
    AlertLog log = {0};
    settings.start = START;
    AUTO(Config) config = press_example(MINUTE);
    AUTO(Press) press = press_create(settings);
    AUTO(Playback) playback = alert_log_playback(&log, config);
    for (Time now = START; now < end; now += MINUTE) {
        const PressReading *reading = feed_press(playback, config, press, now);
        if (scrap && reading->bond < reading->product->low_limit)
            PUSH(*scrap, now);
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

/* The saw is some minutes after the last input. */
static bool came_true(const AlertEvent *raised, const Times *scrap) {
    for (size_t i = 0; i < scrap->count; i++)
        if (scrap->items[i] >= raised->since && scrap->items[i] <= raised->time + 15 * MINUTE)
            return true;
    return false;
}

/* Even a healthy line makes a little board under its limit, and to say so is no false alert. */
static size_t false_alerts(const AlertLog *log, const Times *scrap) {
    size_t count = 0;
    for (const AlertEvent *event = log->events.items; event < log->events.items + log->events.count; event++)
        count += event->change == CHANGE_RAISED && !strstr(event->message, "the lab measured") &&
                 !(event->kind == ALERT_LIMIT && came_true(event, scrap));
    return count;
}

TEST(a_healthy_line_gives_at_most_one_false_alert_a_month) {
    const uint64_t seeds = seed_count(1, 4), months = seed_count(3, 12);
    size_t total = 0, limits = 0, labs = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        Times scrap = {0};
        AUTO_LOG log = run((PressSettings){.seed = seed}, START + (Duration)months * 30 * DAY, NEVER, &scrap);
        total += false_alerts(&log, &scrap);
        limits += alert_log_count(&log, ALERT_LIMIT, CHANGE_RAISED);
        labs += alert_log_count(&log, ALERT_LAB, CHANGE_RAISED);
        print_message("seed %d: %zu false alerts\n", (int)seed, false_alerts(&log, &scrap));
        free(scrap.items);
    }
    const double all_months = (double)(seeds * months);
    print_message("healthy: %.2f false alerts a month; true or false, %.2f limit and %.2f lab alerts (%.0f months)\n",
                  (double)total / all_months, (double)limits / all_months, (double)labs / all_months, all_months);
    /* A short run is mostly the first weeks, when the models are rough. */
    assert_between(total, 0, seeds * months + seed_count(2, 0));
}

/* Models that have seen the glue vary by a twentieth can understate a far larger loss; novelty then names it. */
TEST(falling_glue_flow_is_told_and_named) {
    const uint64_t seeds = seed_count(2, MOST_SEEDS);
    double drift[MOST_SEEDS], either[MOST_SEEDS];
    size_t drifts = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        const Fault loss = {.size = 0.4, .from = ONSET, .ramp = 4 * DAY};
        AUTO_LOG log = run((PressSettings){.seed = seed, .glue_loss = loss}, ONSET + 5 * DAY, NEVER, NULL);
        drift[seed] = alert_log_hours(&log, ALERT_DRIFT, ONSET);
        either[seed] = fmin(drift[seed], alert_log_hours(&log, ALERT_NOVELTY, ONSET));
        assert_between(either[seed], 0, 4 * 24);
        assert_between(raised_between(&log, ALERT_DRIFT, ONSET, NEVER), 0, 3);
        const AlertEvent *told = alert_log_find(&log, ALERT_DRIFT, CHANGE_RAISED, ONSET);
        drifts += told && strstr(told->message, "core_resin (-");
    }
    print_delays("glue flow falling 10% a day, as drift", drift, seeds);
    print_delays("as drift or novelty", either, seeds);
    assert_between(median_of(either, seeds), 0, 60);
    assert_between(drifts, seeds / 2, seeds);
}

TEST(a_bad_resin_batch_that_no_sensor_sees_is_a_model_alert) {
    const uint64_t seeds = seed_count(2, MOST_SEEDS);
    double hours[MOST_SEEDS];
    for (uint64_t seed = 0; seed < seeds; seed++) {
        const Fault batch = {.size = 0.25, .from = ONSET, .until = ONSET + 3 * DAY};
        AUTO_LOG log = run((PressSettings){.seed = seed, .bad_resin = batch}, ONSET + 3 * DAY, NEVER, NULL);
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
        AUTO_LOG log = run((PressSettings){.seed = seed, .frozen = frozen}, repair + 4 * HOUR, onset - HOUR, NULL);
        hours[seed] = alert_log_hours(&log, ALERT_SENSOR, onset);
        assert_between(hours[seed], 0, 3);
        assert_int_equal(alert_log_count(&log, ALERT_SENSOR, CHANGE_RAISED), 1);
        assert_int_equal(alert_log_count(&log, ALERT_SENSOR, CHANGE_CLEARED), 1);
    }
    print_delays("frozen moisture sensor", hours, seeds);
}

RUN_TESTS(CASE(a_healthy_line_gives_at_most_one_false_alert_a_month), CASE(falling_glue_flow_is_told_and_named),
          CASE(a_bad_resin_batch_that_no_sensor_sees_is_a_model_alert),
          CASE(a_frozen_sensor_is_one_alert_and_restarts_repeat_none))
