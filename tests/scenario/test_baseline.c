/* How a measured target's baseline is learnt, kept, replaced and extended, on a belt with simple physics. */
#include "base/random.h"
#include "models/train.h"
#include "tests/support/alert_log.h"
#include "tests/support/testing.h"

#define TAGS                                                                                                           \
    "tags: {run: {period: 1min, steady: true}, grade: {period: 1min}, load: {period: 1min},\n"                         \
    "       ambient: {period: 1min}, power: {period: 1min, units: kW}}\n"
#define LINE "lines: {cv: {running: run, settle: {start: 2min, change: 2min}}}\n"
#define MONITOR(keys) "monitors: {belt: {line: cv, target: {tag: power}, " keys "}}\n"
#define BELT(keys) TAGS LINE MONITOR("inputs: [load, ambient], baseline: {learn: 3d}, " keys)

static const Time START = 20000 * DAY; /* 2024-10-04 */

typedef struct {
    Config *config;
    Playback *playback;
    AlertLog log;
    Random random;
    Time now;
    bool stopped, power_lost;
    const char *lost; /* an input */
    double grade, weather, extra;
    double wander, wandered; /* the deviation of a slow share of the power that no input explains, and its value */
} Belt;

static void belt_close(Belt *belt) {
    playback_destroy(belt->playback);
    config_destroy(belt->config);
    alert_log_clear(&belt->log);
}

#define OPEN_BELT(belt, yaml)                                                                                          \
    __attribute__((cleanup(belt_close))) Belt belt = {.config = config_from_text(yaml), .now = START, .grade = 1};     \
    belt.playback = alert_log_playback(&belt.log, belt.config)

static double healthy_power(double load, double ambient) {
    return (20 + 0.04 * load) * (1 + 0.05 * exp((15 - ambient) / 15));
}

static void run(Belt *belt, Duration duration) {
    static const char *const names[] = {"run", "grade", "load", "ambient", "power"};
    for (const Time end = belt->now + duration; belt->now < end; belt->now += MINUTE) {
        const double load = random_between(&belt->random, 300, 900);
        const double ambient = 15 + belt->weather + 4 * sin(2 * M_PI * (double)(belt->now % DAY) / DAY);
        if (belt->wander > 0)
            belt->wandered += belt->wander * sqrt(2.0 / 720) * random_normal(&belt->random) - belt->wandered / 720;
        const double power =
            healthy_power(load, ambient) * (1 + belt->extra + belt->wandered + 0.01 * random_normal(&belt->random));
        const double values[] = {!belt->stopped, belt->grade, load, ambient, power + 6 * (belt->grade - 1)};
        Sample samples[COUNT_OF(names)];
        for (size_t i = 0; i < COUNT_OF(names); i++)
            samples[i] = (Sample){values[i], (uint32_t)config_find_tag(belt->config, names[i]), QUALITY_GOOD};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (text_equal(names[i], belt->lost))
                samples[i] = (Sample){NAN, samples[i].tag, QUALITY_TIMEOUT};
        if (belt->power_lost)
            samples[4] = (Sample){NAN, samples[4].tag, QUALITY_TIMEOUT};
        playback_samples(belt->playback,
                         &(SampleBatch){.time = belt->now, .samples = samples, .count = COUNT_OF(names)});
    }
}

static void reload(Belt *belt, const char *yaml) {
    Config *config = config_from_text(yaml);
    assert_ok(playback_restart(belt->playback, config, belt->now - SECOND, &error));
    config_destroy(belt->config);
    belt->config = config;
}

static Status ask(Belt *belt, json_t *request, json_t **reply, Error *error) {
    AUTO(json_t) owned = request;
    AUTO(json_t) unread = NULL;
    return playback_request(belt->playback, belt->now - SECOND, owned, reply ? reply : &unread, error);
}

static json_t *baseline(const char *action, Time from) {
    return json_pack("{ss ss ss so*}", "command", "baseline", "subject", "belt", "action", action, "from",
                     from ? json_integer(from) : NULL);
}

static double shown(Belt *belt, const char *key) {
    AUTO(json_t) reply = NULL;
    assert_ok(ask(belt, baseline("show", 0), &reply, &error));
    return json_get_number(json_object_get(reply, "baseline"), key);
}

static const Estimate *estimate(Belt *belt) {
    return engine_estimate(playback_engine(belt->playback), 0);
}

static size_t raised(const Belt *belt, AlertKind kind) {
    return alert_log_count(&belt->log, kind, CHANGE_RAISED);
}

TEST(only_running_time_counts_and_a_restart_loses_none) {
    OPEN_BELT(belt, BELT(""));
    run(&belt, DAY);
    belt.stopped = true;
    run(&belt, 3 * DAY);
    belt.stopped = false;
    reload(&belt, BELT(""));
    run(&belt, 12 * HOUR);
    assert_int_equal(estimate(&belt)->state, STATE_LEARNING);
    assert_near(shown(&belt, "progress"), 0.5, 0.01);
    run(&belt, 37 * HOUR);
    assert_int_equal(estimate(&belt)->state, STATE_OK);
    assert_int_equal(model_set_model_count(playback_models(belt.playback, 0)), 2);
    size_t inside = 0;
    for (int i = 0; i < 1000; i++) {
        run(&belt, MINUTE);
        inside +=
            estimate(&belt)->measured >= estimate(&belt)->low && estimate(&belt)->measured <= estimate(&belt)->high;
    }
    assert_between(inside, 860, 940);
    assert_int_equal(belt.log.events.count, 0);
}

TEST(a_limit_needs_no_model_and_no_inputs) {
    OPEN_BELT(belt, TAGS LINE MONITOR("limits: {high: 70}, baseline: {learn: 1d}"));
    run(&belt, HOUR);
    belt.extra = 2;
    run(&belt, 5 * MINUTE);
    assert_contains(belt.log.events.items[0].message, " kW, over the limit of 70");
    belt.power_lost = true;
    run(&belt, HOUR);
    assert_int_equal(alert_log_open(&belt.log, ALERT_LIMIT), 1);
    assert_contains(belt.log.events.items[1].message, "nothing is judged: missing: power (timeout)");
    belt.power_lost = false;
    run(&belt, 5 * MINUTE);
    assert_int_equal(alert_log_open(&belt.log, ALERT_UNGUARDED), 0);
    belt.stopped = true;
    run(&belt, HOUR);
    assert_int_equal(belt.log.events.count, 3);
    belt.stopped = false;
    belt.extra = 0;
    run(&belt, 2 * DAY);
    assert_int_equal(belt.log.events.count, 4);
    assert_int_equal(belt.log.events.items[3].change, CHANGE_CLEARED);
    assert_near(estimate(&belt)->value, healthy_power(600, 15), 1);
}

TEST(a_new_baseline_after_maintenance_shows_before_and_after) {
    OPEN_BELT(belt, BELT(""));
    run(&belt, 4 * DAY);
    belt.extra = 0.09;
    run(&belt, 2 * DAY);
    assert_near(shown(&belt, "now_percent"), 9, 0.5);
    assert_error(ask(&belt, baseline("extend", 0), NULL, &error), REFUSED, "would learn the fault");
    assert_ok(ask(&belt, json_pack("{ss ss}", "command", "retrain", "monitor", "belt"), NULL, &error));
    run(&belt, DAY);
    assert_int_equal(estimate(&belt)->model, 2);
    assert_near(shown(&belt, "now_percent"), 9, 0.5);

    const Time repair = belt.now;
    belt.extra = -0.04;
    run(&belt, 10 * MINUTE);
    assert_ok(ask(&belt, baseline("start", repair), NULL, &error));
    assert_int_equal(alert_log_count(&belt.log, ALERT_DRIFT, CHANGE_ENDED), 1);
    run(&belt, DAY);
    reload(&belt, BELT(""));
    run(&belt, HOUR);
    assert_int_equal(estimate(&belt)->state, STATE_LEARNING);
    assert_near(shown(&belt, "after_percent"), -4, 0.3);
    run(&belt, 3 * DAY);
    assert_near(shown(&belt, "before_percent"), 9, 0.3);
    assert_near(shown(&belt, "after_percent"), -4, 0.3);
    assert_near(shown(&belt, "now_percent"), 0, 0.5);
    assert_int_equal(raised(&belt, ALERT_KIND_COUNT), 1);
}

TEST(a_cold_spell_is_novelty_until_it_is_learnt) {
    const char *const configs[] = {BELT(""), BELT("retrain: {every: 30d}")};
    for (size_t by_hand = 0; by_hand < 2; by_hand++) {
        OPEN_BELT(belt, configs[by_hand]);
        run(&belt, 4 * DAY);
        belt.weather = -20;
        run(&belt, 12 * HOUR);
        assert_contains(belt.log.events.items[0].message, "ambient is -");
        assert_int_equal(estimate(&belt)->state, STATE_DEGRADED);
        run(&belt, 36 * HOUR);
        if (by_hand)
            assert_ok(ask(&belt, baseline("extend", 0), NULL, &error));
        run(&belt, by_hand ? HOUR : 3 * DAY);
        assert_int_equal(raised(&belt, ALERT_KIND_COUNT), 1);
        assert_int_equal(alert_log_open(&belt.log, ALERT_NOVELTY), 0);
        belt.extra = 0.04;
        run(&belt, 8 * HOUR);
        assert_int_equal(alert_log_open(&belt.log, ALERT_DRIFT), 1);
    }
}

TEST(new_conditions_are_not_learnt_from_a_faulty_belt) {
    OPEN_BELT(belt, BELT(""));
    run(&belt, 4 * DAY);
    belt.extra = 0.05;
    run(&belt, 6 * HOUR);
    belt.weather = -20;
    run(&belt, 5 * DAY);
    assert_int_equal(belt.log.rounds.count, 1);
    assert_int_equal(alert_log_open(&belt.log, ALERT_DRIFT), 1);
}

TEST(a_declared_period_and_exclusions_choose_the_rows) {
    OPEN_BELT(belt, BELT(""));
    belt.extra = 0.1;
    run(&belt, DAY);
    belt.extra = 0;
    run(&belt, 3 * DAY);
    assert_near(shown(&belt, "now_percent"), -3.2, 1);
    assert_ok(ask(&belt,
                  json_pack("{ss ss sI sI ss}", "command", "exclude", "subject", "power", "from", (json_int_t)START,
                            "to", (json_int_t)(START + DAY), "reason", "a wet belt"),
                  NULL, &error));
    run(&belt, 12 * HOUR);
    assert_near(shown(&belt, "now_percent"), 0, 0.5);
    assert_ok(ask(&belt, json_pack("{ss si}", "command", "include", "id", 1), NULL, &error));
    run(&belt, HOUR);
    assert_int_equal(estimate(&belt)->model, 3);

    reload(&belt, TAGS LINE MONITOR(
                      "inputs: [load, ambient], baseline: {from: 2024-10-04T00:00:00Z, to: 2024-10-04T23:00:00Z}"));
    run(&belt, 12 * HOUR);
    assert_near(shown(&belt, "now_percent"), -9.1, 0.5);
    reload(&belt, TAGS LINE MONITOR("inputs: [load, ambient], baseline: {from: 2020-01-01, to: 2020-02-01}"));
    run(&belt, HOUR);
    assert_contains(estimate(&belt)->reason, "too little running");
}

TEST(changed_inputs_relearn_the_healthy_period_and_not_the_present) {
    OPEN_BELT(belt, BELT(""));
    run(&belt, 4 * DAY);
    belt.extra = 0.08;
    run(&belt, 4 * DAY);
    reload(&belt,
           TAGS LINE MONITOR("inputs: [load], baseline: {learn: 3d}, retrain: {method: svr, c: 3, max_rows: 100}"));
    run(&belt, 2 * DAY);
    assert_int_equal(estimate(&belt)->model, 2);
    assert_int_equal(belt.log.events.count, 1);
    const ModelSet *set = playback_models(belt.playback, 0);
    assert_int_equal(model_set_model_count(set), 1);
    assert_near(model_tuning(model_set_model(set, 0)).c, 3, 0);
    assert_between(set->rows->count, 50, 100);
}

TEST(each_product_has_its_own_normal) {
    OPEN_BELT(belt, TAGS "lines: {cv: {running: run, product: {tag: grade}}}\n" MONITOR(
                        "inputs: [load, ambient], baseline: {learn: 3d}"));
    for (int shift = 0; shift < 20; shift++) {
        belt.grade = 1 + shift % 2;
        run(&belt, 7 * HOUR);
    }
    assert_int_equal(belt.log.events.count, 0);
    belt.grade = 3;
    run(&belt, 3 * DAY);
    assert_contains(belt.log.events.items[0].message, "this product is new");
    assert_int_equal(belt.log.events.count, 2);
    belt.extra = 0.04;
    run(&belt, 8 * HOUR);
    assert_int_equal(raised(&belt, ALERT_DRIFT), 1);
}

static char *config_with_model(const char *path) {
    return text_format(BELT("models: ['%s']"), path);
}

static const char *train_plain_model(void) {
    AUTO(Dataset) rows = dataset_create(200, 2, (const char *const[]){"ambient", "load"}, 1, NULL);
    Random random = random_seeded(1, 1);
    for (size_t r = 0; r < rows->rows; r++) {
        rows->x[2 * r] = random_between(&random, -10, 20);
        rows->x[2 * r + 1] = random_between(&random, 300, 900);
        rows->y[r] = healthy_power(rows->x[2 * r + 1], rows->x[2 * r]) * (1 + 0.01 * random_normal(&random));
    }
    TrainSettings settings = train_defaults();
    settings.method = METHOD_SVR;
    AUTO(Model) model = NULL;
    assert_ok(train_model(rows, &settings, &model, &error));
    const char *path = scratch_path("plain.json");
    assert_ok(model_save(model, path, &error));
    return path;
}

TEST(preloaded_models_judge_at_once_and_are_not_replaced_by_a_fault) {
    AUTO_FREE char *yaml = config_with_model(train_plain_model());
    OPEN_BELT(faulty, yaml);
    faulty.extra = 0.1;
    run(&faulty, HOUR);
    assert_int_equal(raised(&faulty, ALERT_DRIFT), 1);
    run(&faulty, 4 * DAY);
    assert_int_equal(estimate(&faulty)->model, 1);

    OPEN_BELT(healthy, yaml);
    run(&healthy, 4 * DAY);
    assert_int_equal(estimate(&healthy)->model, 2);
    healthy.weather = -15;
    run(&healthy, 12 * HOUR);
    assert_int_equal(healthy.log.events.count, 0);

    const char *path = scratch_path("set.json");
    assert_ok(model_set_save(playback_models(healthy.playback, 0), path, &error));
    AUTO_FREE char *with_set = config_with_model(path);
    OPEN_BELT(twin, with_set);
    twin.extra = 0.03;
    run(&twin, 4 * DAY);
    assert_between(alert_log_hours(&twin.log, ALERT_DRIFT, START), 0, 4);
    assert_int_equal(estimate(&twin)->model, 1);
}

TEST(a_short_baseline_shortens_only_the_default_delays) {
    const char *const configs[] = {
        TAGS LINE MONITOR("inputs: [load], baseline: {learn: 200min}"),
        TAGS LINE MONITOR("inputs: [load], baseline: {learn: 200min}, alerts: {off_delay: 2min}")};
    Time cleared[2];
    for (size_t i = 0; i < 2; i++) {
        OPEN_BELT(belt, configs[i]);
        run(&belt, 210 * MINUTE);
        belt.extra = 0.5;
        run(&belt, 10 * MINUTE);
        belt.extra = 0;
        run(&belt, HOUR);
        const AlertEvent *event = alert_log_find(&belt.log, ALERT_DRIFT, CHANGE_CLEARED, START);
        assert_non_null(event);
        cleared[i] = event->time;
    }
    assert_int_equal(cleared[1] - cleared[0], MINUTE);
}

TEST(a_dead_input_of_little_weight_stops_no_judgement) {
    OPEN_BELT(belt, TAGS LINE MONITOR("inputs: [load, ambient, grade], baseline: {learn: 3d}"));
    run(&belt, 4 * DAY);
    belt.lost = "grade";
    belt.extra = 0.05;
    run(&belt, 8 * HOUR);
    assert_int_equal(estimate(&belt)->state, STATE_DEGRADED);
    assert_int_equal(alert_log_open(&belt.log, ALERT_DRIFT), 1);

    /* A guess at one that matters gives a wider interval, and clears nothing. */
    const double width = estimate(&belt)->high - estimate(&belt)->low;
    belt.lost = "ambient";
    run(&belt, 10 * MINUTE);
    belt.extra = 0;
    run(&belt, DAY);
    assert_between(estimate(&belt)->high - estimate(&belt)->low, 1.1 * width, 4 * width);
    assert_int_equal(alert_log_open(&belt.log, ALERT_DRIFT), 1);
    belt.lost = "load";
    run(&belt, HOUR);
    assert_int_equal(estimate(&belt)->state, STATE_NO_DATA);
}

static json_t *closing(const char *as) {
    return json_pack("{ss ss ss ss}", "command", "baseline", "subject", "belt", "action", "close", "as", as);
}

static size_t changes(const Belt *belt, AlertChange change) {
    return alert_log_count(&belt->log, ALERT_DRIFT, change);
}

TEST(a_fault_that_comes_and_goes_and_grows_is_one_episode) {
    OPEN_BELT(belt, BELT(""));
    run(&belt, 4 * DAY);
    for (int round = 0; round < 6; round++) {
        belt.extra = 0.05;
        run(&belt, 6 * HOUR);
        belt.extra = 0;
        run(&belt, 6 * HOUR);
    }
    assert_int_equal(changes(&belt, CHANGE_ESCALATED), 0);
    assert_non_null(alert_log_find(&belt.log, ALERT_DRIFT, CHANGE_RECOVERING, START));
    assert_ok(ask(&belt, json_pack("{ss ss}", "command", "ack", "subject", "belt"), NULL, &error));
    belt.extra = 0.4;
    run(&belt, 2 * HOUR);
    const AlertEvent *worse = alert_log_find(&belt.log, ALERT_DRIFT, CHANGE_ESCALATED, START);
    assert_non_null(worse);
    assert_int_equal(worse->priority, PRIORITY_HIGH);
    reload(&belt, BELT(""));
    run(&belt, HOUR);
    AUTO(json_t) status = engine_status(playback_engine(belt.playback));
    const json_t *alert = json_array_get(json_object_get(status, "alerts"), 0);
    assert_string_equal(json_get_text(alert, "priority"), "high");
    assert_false(json_get_flag(alert, "acknowledged"));
    assert_contains(json_get_text(alert, "message"), "power 40% (");
    belt.extra = 0;
    run(&belt, DAY);
    assert_int_equal(raised(&belt, ALERT_KIND_COUNT), 1);
    assert_int_equal(changes(&belt, CHANGE_CLEARED), 1);
}

TEST(how_an_episode_is_closed_decides_what_is_learnt) {
    const char *const ways[] = {"repaired", "sensor", "benign"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        OPEN_BELT(belt, BELT(""));
        run(&belt, 4 * DAY);
        assert_error(ask(&belt, closing(ways[way]), NULL, &error), REFUSED, "no open episode");
        belt.extra = 0.05;
        run(&belt, 8 * DAY);
        assert_error(ask(&belt, closing("mended"), NULL, &error), REFUSED, "repaired, benign or sensor");
        assert_ok(ask(&belt, closing(ways[way]), NULL, &error));
        assert_int_equal(changes(&belt, CHANGE_ENDED), 1);
        assert_near(shown(&belt, "trend_percent"), way == 1 ? 0 : 5, 0.5);
        reload(&belt, BELT(""));
        run(&belt, DAY);
        assert_int_equal(alert_log_open(&belt.log, ALERT_DRIFT), way != 2);
        assert_near(shown(&belt, "now_percent"), 5, 0.5);
    }
}

TEST(a_slow_creep_is_told_and_is_not_learnt) {
    OPEN_BELT(belt, BELT(""));
    run(&belt, 4 * DAY);
    for (int day = 1; day <= 100; day++) {
        belt.extra = 0.0004 * day;
        belt.weather = -0.1 * day + 2 * sin(day);
        run(&belt, DAY);
    }
    assert_near(shown(&belt, "trend_percent"), 3.9, 1);
    assert_int_equal(alert_log_open(&belt.log, ALERT_DRIFT), 1);
}

/* A day's mean wanders by a third of these steps, so their size alone would take over a day to tell. */
TEST(an_abrupt_step_is_told_from_wander_and_a_spike_is_not) {
    enum { SEEDS = 6 };
    size_t told = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        OPEN_BELT(belt, TAGS LINE MONITOR("inputs: [load, ambient], retrain: {every: 0}"));
        belt.random = random_seeded(seed, 0);
        belt.wander = 0.06;
        const double step = seed % 2 ? 0.15 : -0.15;
        run(&belt, 15 * DAY);
        belt.extra = 3 * step;
        run(&belt, 10 * MINUTE);
        belt.extra = 0;
        run(&belt, 6 * HOUR - 10 * MINUTE);
        assert_int_equal(raised(&belt, ALERT_DRIFT), 0);
        belt.extra = step;
        run(&belt, 6 * HOUR);
        told += raised(&belt, ALERT_DRIFT);
    }
    assert_between(told, SEEDS - 1, SEEDS);
}

TEST(a_machine_that_was_not_heard_of_settles_as_after_a_start) {
    OPEN_BELT(belt, BELT(""));
    run(&belt, 4 * DAY);
    for (Duration silence = 10 * MINUTE; silence < DAY; silence *= 6) {
        belt.now += silence;
        run(&belt, 2 * MINUTE);
        assert_int_equal(estimate(&belt)->state, silence < HOUR ? STATE_OK : STATE_SETTLING);
        run(&belt, 3 * MINUTE);
        assert_int_equal(estimate(&belt)->state, STATE_OK);
    }
}

TEST(a_repair_shows_at_once_in_the_list_by_rank) {
    OPEN_BELT(belt,
              TAGS LINE "monitors: {air: {line: cv, target: {tag: ambient}, inputs: [load]},\n"
                        "  belt: {line: cv, target: {tag: power}, inputs: [load, ambient], baseline: {learn: 3d}}}\n");
    run(&belt, 4 * DAY);
    belt.extra = 0.1;
    run(&belt, 3 * HOUR);
    AUTO(json_t) list = NULL, *closed = NULL;
    assert_ok(ask(&belt, json_pack("{ss ss}", "command", "baseline", "action", "show"), &list, &error));
    assert_contains(json_get_text(list, "message"), " 1. belt: power ");
    assert_contains(json_get_text(list, "message"), " above normal\n 2. air: learning the baseline");
    AUTO(json_t) request = closing("repaired");
    json_object_set_new(request, "subject", json_string("cv"));
    assert_ok(ask(&belt, json_incref(request), &closed, &error));
    assert_null(strstr(json_get_text(closed, "message"), "no open episode"));
    assert_error(ask(&belt, json_incref(request), NULL, &error), REFUSED, "cv has no open episode");
    belt.extra = 0;
    run(&belt, 10 * MINUTE);
    assert_near(shown(&belt, "now_percent"), 0, 1.5);
}

TEST(a_direction_and_a_least_shift_choose_what_is_told) {
    OPEN_BELT(belt, BELT("drift: {direction: up, least_shift: 6%}"));
    run(&belt, 4 * DAY);
    belt.extra = -0.2;
    run(&belt, DAY);
    belt.extra = 0.04;
    run(&belt, DAY);
    assert_int_equal(belt.log.events.count, 0);
    belt.extra = 0.09;
    run(&belt, 3 * HOUR);
    assert_int_equal(raised(&belt, ALERT_DRIFT), 1);
}

TEST(curtailed_hours_are_left_out_of_a_baseline_and_listed) {
    OPEN_BELT(belt, BELT(""));
    for (int day = 0; day < 3; day++) {
        run(&belt, (10 - 4 * day) * HOUR);
        belt.extra = -0.6;
        run(&belt, 2 * HOUR);
        belt.extra = 0;
        run(&belt, (12 + 4 * day) * HOUR);
    }
    run(&belt, DAY);
    AUTO(json_t) reply = NULL;
    assert_ok(ask(&belt, baseline("show", 0), &reply, &error));
    const json_t *summary = json_object_get(reply, "baseline"), *suspects = json_object_get(summary, "suspects");
    assert_int_equal(json_array_size(suspects), 3);
    assert_string_equal(json_get_text(json_array_get(suspects, 0), "from"), "2024-10-04T10:00:00Z");
    assert_between(json_get_number(json_object_get(summary, "finds"), "percent"), 0.5, 2);
    belt.extra = -0.04;
    run(&belt, 3 * HOUR);
    assert_int_equal(raised(&belt, ALERT_DRIFT), 1);
}

TEST(an_input_that_was_fitted_later_leaves_the_baseline_its_period) {
    OPEN_BELT(belt, TAGS LINE MONITOR("inputs: [load], baseline: {learn: 3d}"));
    belt.lost = "ambient";
    run(&belt, 4 * DAY);
    belt.lost = NULL;
    belt.extra = 0.08;
    run(&belt, 4 * DAY);
    reload(&belt, BELT(""));
    run(&belt, 4 * DAY);
    assert_near(shown(&belt, "now_percent"), 8, 1.5);
    assert_int_equal(alert_log_open(&belt.log, ALERT_DRIFT), 1);
    AUTO(json_t) reply = NULL;
    assert_ok(ask(&belt, baseline("show", 0), &reply, &error));
    assert_contains(json_get_text(reply, "message"), "ambient has no history in the baseline's period");
}

TEST(a_job_survives_the_way_to_another_process) {
    AUTO(TrainingRows) rows = training_rows_create(&(FeatureLayout){.windows = 1, .widths = {1}}, NULL, 0);
    for (Time time = 0; time < 40; time++) {
        const Observation observation = observation_of(0, 5, time, NO_TIME, NO_PRODUCT);
        training_rows_add(rows, NULL, 0, &observation);
    }
    RetrainKeys keys = {.config = {.max_rows = 100, .folds = 5}};
    AUTO(json_t) sent = training_job_to_json(
        &(TrainingJob){.task = TASK_LEARN_BASELINE, .rows = rows, .first_rows = 40, .step = 1, .keys = &keys});
    AUTO(TrainingJob) job = NULL;
    assert_ok(training_job_from_json(sent, &job, &error));
    TrainingOutcome outcome = training_run(job), received;

    AUTO(json_t) answer = training_outcome_to_json(&outcome);
    model_set_release(outcome.set);
    assert_ok(training_outcome_from_json(answer, &received, &error));
    AUTO(ModelSet) back = received.set;
    assert_int_equal(received.round.verdict, VERDICT_INSTALLED);
    AUTO(Predictor) predictor = model_set_predictor(back);
    const ModelQuery query = row_query(rows, 0);
    assert_near(predictor_predict(predictor, &query, DEVIATION_NONE).value, 5, 0);
}

RUN_TESTS(CASE(a_fault_that_comes_and_goes_and_grows_is_one_episode),
          CASE(how_an_episode_is_closed_decides_what_is_learnt), CASE(a_slow_creep_is_told_and_is_not_learnt),
          CASE(an_abrupt_step_is_told_from_wander_and_a_spike_is_not),
          CASE(a_machine_that_was_not_heard_of_settles_as_after_a_start),
          CASE(a_repair_shows_at_once_in_the_list_by_rank), CASE(a_direction_and_a_least_shift_choose_what_is_told),
          CASE(curtailed_hours_are_left_out_of_a_baseline_and_listed),
          CASE(an_input_that_was_fitted_later_leaves_the_baseline_its_period),
          CASE(only_running_time_counts_and_a_restart_loses_none), CASE(a_limit_needs_no_model_and_no_inputs),
          CASE(a_new_baseline_after_maintenance_shows_before_and_after),
          CASE(a_cold_spell_is_novelty_until_it_is_learnt), CASE(new_conditions_are_not_learnt_from_a_faulty_belt),
          CASE(a_declared_period_and_exclusions_choose_the_rows),
          CASE(changed_inputs_relearn_the_healthy_period_and_not_the_present), CASE(each_product_has_its_own_normal),
          CASE(preloaded_models_judge_at_once_and_are_not_replaced_by_a_fault),
          CASE(a_short_baseline_shortens_only_the_default_delays),
          CASE(a_dead_input_of_little_weight_stops_no_judgement), CASE(a_job_survives_the_way_to_another_process))
