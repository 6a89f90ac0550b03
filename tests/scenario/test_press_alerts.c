/* The simulated press line with default settings: how soon faults are told, and how rarely anything else is. */
#include "models/statistics.h"
#include "tests/support/alert_log.h"
#include "tests/support/simulated.h"
#include "tests/support/testing.h"

enum { MOST_SEEDS = 12 };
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

typedef struct {
    size_t false_alerts; /* of all kinds but those below */
    size_t limits, true_limits, failed_samples, low_values;
} Tally;

/* Even a healthy line makes a little board under its limit, and to say so is no false alert; nor is it to say that
 * the lab's own results have a 5% value under it. A limit alert is a bet at
 * the odds of `limits.risk`, so those are judged by how often they come true. */
static void tally_alerts(Tally *tally, const AlertLog *log, const Times *scrap) {
    for (const AlertEvent *event = log->events.items; event < log->events.items + log->events.count; event++) {
        if (event->change != CHANGE_RAISED)
            continue;
        const bool failed_sample = strstr(event->message, "the lab measured");
        tally->failed_samples += failed_sample;
        tally->limits += event->kind == ALERT_LIMIT;
        tally->true_limits += event->kind == ALERT_LIMIT && came_true(event, scrap);
        tally->false_alerts += event->kind != ALERT_LIMIT && event->kind != ALERT_QUALITY && !failed_sample;
        tally->low_values += event->kind == ALERT_QUALITY;
    }
}

TEST(a_healthy_line_gives_at_most_one_false_alert_a_month) {
    const uint64_t seeds = seed_count(1, 8), months = seed_count(3, 12);
    Tally tally = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        Times scrap = {0};
        AUTO_LOG log = run((PressSettings){.seed = seed}, START + (Duration)months * 30 * DAY, NEVER, &scrap);
        tally_alerts(&tally, &log, &scrap);
        free(scrap.items);
        print_message("%d healthy months: %zu false alerts; %zu limit alerts, of which %zu came true; %zu failed "
                      "samples; %zu quality alerts\n",
                      (int)(seed * months), tally.false_alerts, tally.limits, tally.true_limits, tally.failed_samples,
                      tally.low_values);
    }
    /* A short run is mostly the first weeks, when the models are rough. */
    const size_t slack = seed_count(2, 0);
    assert_between(tally.false_alerts, 0, seeds * months + slack);
    assert_between(tally.low_values, 0, seeds * months + slack);
    assert_between(tally.limits - tally.true_limits, 0, tally.true_limits + 2 * slack);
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
    assert_true(2 * drifts >= seeds);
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

TEST(what_a_frozen_sensor_said_is_not_learnt) {
    const Time onset = START + 8 * DAY, repair = onset + DAY;
    AUTO_LOG log = {0};
    AUTO(Config) config = press_example(MINUTE);
    AUTO(Press)
    press = press_create((PressSettings){
        .seed = 1, .start = START, .frozen = {PRESS_MOISTURE, {.size = 1, .from = onset, .until = repair}}});
    AUTO(Playback) playback = alert_log_playback(&log, config);
    Time now = START;
    for (; now < repair + DAY; now += MINUTE)
        feed_press(playback, config, press, now);
    assert_ok(playback_restart(playback, config, now, &error));
    AUTO(json_t) requests =
        json_pack("[{ss} {ss ss}]", "command", "refresh", "command", "retrain", "monitor", "internal_bond");
    for (size_t i = 0; i < json_array_size(requests); i++) {
        AUTO(json_t) reply = NULL;
        assert_ok(playback_request(playback, ++now, json_array_get(requests, i), &reply, &error));
    }
    const TrainingRows *rows = playback_models(playback, 0)->rows;
    const size_t moisture = text_find("moisture", (const char *const *)rows->names, rows->layout.inputs);
    size_t unknown = 0;
    for (size_t row = 0; row < rows->count; row++) {
        const Time made = rows->observations[row].time;
        const bool known = !isnan(row_features(rows, row)[moisture]);
        if (llabs(made - onset) > HOUR && llabs(made - repair) > HOUR)
            assert_int_equal(known, made < onset || made > repair);
        unknown += !known;
    }
    assert_between(unknown, 3, 15);
}

RUN_TESTS(CASE(a_healthy_line_gives_at_most_one_false_alert_a_month), CASE(falling_glue_flow_is_told_and_named),
          CASE(a_bad_resin_batch_that_no_sensor_sees_is_a_model_alert),
          CASE(a_frozen_sensor_is_one_alert_and_restarts_repeat_none), CASE(what_a_frozen_sensor_said_is_not_learnt))
