/* The watchers of a lab target, given estimates and results directly. */
#include "base/random.h"
#include "daemon/engine/watch/lab.h"
#include "tests/support/alert_log.h"
#include "tests/support/testing.h"

static const char CONFIG[] =
    "tags: {run: {period: 1min}, glue: {period: 1min}, moisture: {period: 1min}, recipe: {period: 1min}}\n"
    "lines: {press1: {running: run, product: {tag: recipe}, products: {A: {codes: [1]}, B: {codes: [2]}}}}\n"
    "monitors:\n"
    "  bond: {line: press1, target: lab, units: N/mm2, inputs: [glue, moisture], period: 1min,\n"
    "         limits: {risk: 0.3, products: {A: {low: 0.35}, B: {low: 0.25}}},\n"
    "         alerts: {action: Call the lab.}}\n";

typedef struct {
    Config *config;
    AlertLog log;
    Monitor monitor;
    LabWatch *watch;
    Random random;
    ARRAY(WatchedResult) results;
    LineState line;
    const char *product;
    double glue, moisture;
    double unseen; /* the part of the estimate that the glue does not explain */
} Bench;

static const double GUESSED_GLUE = 0.2;

static double value_if(const void *self, const Frame *frame) {
    return ((const Bench *)self)->unseen + (isnan(frame->features[0]) ? GUESSED_GLUE : frame->features[0]);
}

static const MonitorPolicy POLICY = {.value_if = value_if};

static void start(Bench *bench, const json_t *alerts, const json_t *watch) {
    bench->monitor.alerts = alerts_create(bench->config, alerts, bench->monitor.now, alert_log_add, &bench->log);
    bench->watch = lab_watch_create(&bench->monitor, watch);
    lab_watch_experience(bench->watch, NULL);
    lab_watch_results(bench->watch, bench->results.items, bench->results.count);
}

/* Both inputs have been from 0 to 1, and the estimate follows the glue alone. */
static ModelSet *models_of(const MonitorConfig *config) {
    ModelSet *models = model_set_create();
    models->ensemble = ensemble_create();
    models->rows = monitor_rows_create(config, &(Lags){0}, 0);
    for (int i = 0; i <= 100; i++)
        training_rows_add(models->rows, (double[]){i * 37 % 101 / 100.0, i * 11 % 101 / 100.0}, 2,
                          &(Observation){.value = i * 37 % 101 / 100.0});
    return models;
}

static void stop(Bench *bench) {
    lab_watch_destroy(bench->watch);
    alerts_destroy(bench->monitor.alerts);
}

static void restart(Bench *bench) {
    AUTO(json_t) alerts = alerts_save(bench->monitor.alerts);
    AUTO(json_t) watch = lab_watch_save(bench->watch);
    stop(bench);
    start(bench, alerts, watch);
}

static int set_up(void **state) {
    Bench *bench = *state = NEW(Bench, 1);
    *bench = (Bench){.config = config_from_text(CONFIG), .product = "A", .glue = 0.5, .moisture = 0.5};
    bench->monitor = (Monitor){.site = bench->config,
                               .config = bench->config->monitors.items,
                               .now = 20000 * DAY,
                               .models = models_of(bench->config->monitors.items),
                               .policy = &POLICY,
                               .self = bench,
                               .definition = (char *)"glue, moisture"};
    start(bench, NULL, NULL);
    return 0;
}

static int tear_down(void **state) {
    Bench *bench = *state;
    stop(bench);
    alert_log_clear(&bench->log);
    model_set_release(bench->monitor.models);
    config_destroy(bench->config);
    free(bench->results.items);
    free(bench);
    return 0;
}

/* The interval reaches 0.06 to each side. */
static void estimate(Bench *bench, Duration duration, double value, double noise) {
    for (const Time end = bench->monitor.now + duration; bench->monitor.now < end;) {
        const double said = value + noise * random_normal(&bench->random);
        Estimate made = {.value = said, .low = said - 0.06, .high = said + 0.06, .measured = NAN, .model = 3};
        strcpy(made.product, bench->product);
        bench->unseen = value - (isnan(bench->glue) ? GUESSED_GLUE : bench->glue);
        lab_watch_tick(bench->watch,
                       &(Frame){.line = bench->line, .features = (double[]){bench->glue, bench->moisture}}, &made);
        alerts_advance(bench->monitor.alerts, bench->monitor.now + MINUTE - 1);
        bench->monitor.now += MINUTE;
    }
}

static void report(Bench *bench, double value, double estimated, bool held) {
    const Time now = bench->monitor.now;
    PUSH(bench->results,
         (WatchedResult){(int64_t)bench->results.count + 1, now - HOUR, now, value, estimated, 0.6, NAN, held, "A"});
    lab_watch_results(bench->watch, bench->results.items, bench->results.count);
}

static const AlertEvent *last(const Bench *bench) {
    assert_true(bench->log.events.count > 0);
    return &bench->log.events.items[bench->log.events.count - 1];
}

TEST(the_limit_goes_by_risk_with_a_deadband) {
    Bench *bench = *state;
    estimate(bench, HOUR, 0.372, 0);
    assert_int_equal(bench->log.events.count, 0);
    bench->glue = 0.42;
    bench->moisture = 0.9;
    estimate(bench, HOUR, 0.366, 0);
    assert_contains(last(bench)->message,
                    "press1, bond, product A: estimate 0.366 N/mm2 (90% interval 0.306 to 0.426), a 33% chance of "
                    "being under the limit of 0.35; lowered most by glue (-0.08) at 0.42, usually 0.5. Since ");
    assert_contains(last(bench)->message, "Action: Call the lab.");
    assert_int_equal(last(bench)->model, 3);
    estimate(bench, HOUR, 0.372, 0);
    estimate(bench, HOUR, NAN, 0);
    assert_int_equal(bench->log.events.count, 1);
    estimate(bench, HOUR, 0.385, 0);
    assert_int_equal(last(bench)->change, CHANGE_CLEARED);
}

TEST(a_stop_suspends_the_limit_and_a_product_change_ends_it) {
    Bench *bench = *state;
    estimate(bench, HOUR, 0.3, 0);
    bench->line = LINE_STOPPED;
    estimate(bench, HOUR, NAN, 0);
    assert_int_equal(last(bench)->change, CHANGE_SUSPENDED);
    bench->line = LINE_SETTLING;
    estimate(bench, 10 * MINUTE, 0.6, 0);
    bench->line = LINE_RUNNING;
    estimate(bench, HOUR, 0.3, 0);
    assert_int_equal(last(bench)->change, CHANGE_RESUMED);
    restart(bench);
    bench->product = "B";
    estimate(bench, HOUR, 0.3, 0);
    assert_int_equal(last(bench)->change, CHANGE_ENDED);
    assert_contains(last(bench)->message, "the product changed to B");
    assert_int_equal(bench->log.events.count, 4);
}

static void lose_glue(Bench *bench, double *level) {
    bench->glue -= 0.001;
    estimate(bench, 6 * MINUTE, *level -= 0.001, 0.003);
}

TEST(drift_is_by_product_and_tells_the_time_left) {
    Bench *bench = *state;
    for (int shift = 0; shift < 21; shift++) {
        bench->product = shift % 2 ? "B" : "A";
        bench->glue = shift % 2 ? 0.3 : 0.5;
        estimate(bench, 8 * HOUR, bench->glue + 0.1, 0.01);
        restart(bench);
    }
    estimate(bench, DAY, 0.5, 0.01); /* as after a retraining: the inputs have not moved */
    assert_int_equal(bench->log.events.count, 0);
    double level = 0.6;
    while (bench->log.events.count == 0 && level > 0.5)
        lose_glue(bench, &level);
    assert_between(level, 0.53, 0.59);
    assert_contains(last(bench)->message, "below the normal 0.");
    while (level > 0.5)
        lose_glue(bench, &level);
    AUTO(json_t) status = alerts_status(bench->monitor.alerts);
    const char *message = json_get_text(json_array_get(status, 0), "message");
    assert_contains(message, ", falling for ");
    const char *left = strstr(message, "at this rate it reaches the limit of 0.35 in ");
    assert_non_null(left);
    assert_near(strtod(strstr(left, " in ") + 4, NULL), (level - 0.35) / 0.01, 2);
    estimate(bench, 13 * DAY, 0.5, 0.01);
    assert_int_equal(bench->log.events.count, 1);
    estimate(bench, 5 * DAY, 0.5, 0.01);
    assert_contains(last(bench)->message, "learnt as the new normal");
}

static void routine(Bench *bench, int results, double truth, double estimated) {
    for (int i = 0; i < results; i++) {
        estimate(bench, 4 * HOUR, 0.6, 0);
        report(bench, truth + 0.02 * random_normal(&bench->random), estimated, false);
    }
}

TEST(a_bias_correction_cannot_hide_a_disagreement) {
    Bench *bench = *state;
    routine(bench, 60, 0.6, 0.6);
    assert_int_equal(bench->log.events.count, 0);
    routine(bench, 5, 0.52, 0.52);
    assert_true(lab_watch_disagrees(bench->watch));
    assert_contains(last(bench)->message, "below the models' estimates before bias correction");
    restart(bench);
    assert_int_equal(bench->log.events.count, 1);
    bench->results.count = 60;
    lab_watch_results(bench->watch, bench->results.items, bench->results.count);
    assert_int_equal(last(bench)->change, CHANGE_CLEARED);
}

TEST(the_lab_alert_names_each_cause) {
    Bench *bench = *state;
    routine(bench, 10, 0.6, 0.6);
    bench->line = LINE_STOPPED;
    estimate(bench, 3 * DAY, NAN, 0);
    bench->line = LINE_RUNNING;
    estimate(bench, 11 * HOUR, 0.6, 0);
    assert_int_equal(bench->log.events.count, 0);
    restart(bench);
    estimate(bench, 2 * HOUR, 0.6, 0);
    assert_contains(last(bench)->message, "overdue: none in over 12 h of running");
    report(bench, 0.6, 0.6, false);
    assert_int_equal(last(bench)->change, CHANGE_CLEARED);
    report(bench, 6, 0.6, true);
    assert_contains(last(bench)->message, "result 12 (6 N/mm2) is held");
    report(bench, 0.34, 0.6, false);
    assert_int_equal(last(bench)->change, CHANGE_RAISED);
    assert_contains(last(bench)->message, "the lab measured 0.34 N/mm2 in A cut at ");
    const size_t events = bench->log.events.count;
    restart(bench);
    assert_int_equal(bench->log.events.count, events);
}

/* Boards at 0.04 either side of the mean have a lower 5% value 0.069 under it. */
static void report_boards(Bench *bench, int boards, double mean) {
    for (int i = 0; i < boards; i++) {
        bench->monitor.now += HOUR;
        report(bench, mean + (bench->results.count % 2 ? 0.04 : -0.04), NAN, false);
    }
}

TEST(a_five_percent_value_just_past_its_limit_must_stay_there) {
    Bench *bench = *state;
    report_boards(bench, 40, 0.5);
    for (size_t i = 0; i < 40; i++)
        bench->results.items[i].value -= 0.08;
    bench->monitor.now += HOUR;
    report(bench, 0.355, NAN, false);
    restart(bench);
    report_boards(bench, 4, 0.42);
    assert_false(alert_log_open(&bench->log, ALERT_QUALITY));
    report_boards(bench, 1, 0.42);
    assert_true(alert_log_open(&bench->log, ALERT_QUALITY));
}

TEST(a_record_that_arrives_just_past_its_limit_does_not_wait) {
    Bench *bench = *state;
    for (int i = 0; i < 40; i++)
        PUSH(bench->results,
             (WatchedResult){
                 .sampled = bench->monitor.now += HOUR, .value = i % 2 ? 0.46 : 0.38, .estimate = NAN, .product = "A"});
    bench->monitor.now += 2 * HOUR;
    report(bench, 0.355, NAN, false);
    assert_true(alert_log_open(&bench->log, ALERT_QUALITY));
}

TEST(a_five_percent_value_clearly_past_its_limit_does_not_wait) {
    Bench *bench = *state;
    report_boards(bench, 40, 0.425);
    assert_false(alert_log_open(&bench->log, ALERT_QUALITY));
    report(bench, 0.25, NAN, false);
    assert_true(alert_log_open(&bench->log, ALERT_QUALITY));
}

TEST(novelty_waits_unless_the_inputs_are_wild) {
    Bench *bench = *state;
    double rows[200];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = random_uniform(&bench->random);
    lab_watch_experience(bench->watch, experience_create(rows, 100, 2, 2, 100));
    assert_int_equal(lab_watch_unfamiliar(bench->watch, &(Frame){.features = (double[]){0.5, 0.5}}), NONE);
    assert_int_equal(lab_watch_unfamiliar(bench->watch, &(Frame){.features = (double[]){2, 0.5}}), 0);
    bench->glue = 1.8;
    estimate(bench, 25 * MINUTE, 0.6, 0);
    assert_int_equal(bench->log.events.count, 0);
    estimate(bench, 10 * MINUTE, 0.6, 0);
    assert_contains(last(bench)->message, "glue is 1.8, and the models know only 0.0");
    bench->glue = 0.5;
    estimate(bench, HOUR, 0.6, 0);
    assert_int_equal(last(bench)->change, CHANGE_CLEARED);
    bench->glue = 2.2;
    estimate(bench, 11 * MINUTE, 0.6, 0);
    assert_int_equal(last(bench)->change, CHANGE_RAISED);
    bench->glue = 0.5;
    estimate(bench, HOUR, 0.6, 0);
    bench->glue = 50;
    estimate(bench, MINUTE, 0.6, 0);
    assert_int_equal(last(bench)->change, CHANGE_RAISED);
}

TEST(novelty_names_no_input_without_weight) {
    Bench *bench = *state;
    const TrainingRows *rows = bench->monitor.models->rows;
    lab_watch_experience(bench->watch, experience_create(rows->features, rows->count, 2, 2, rows->count));
    bench->moisture = 3;
    estimate(bench, 2 * HOUR, 0.6, 0);
    assert_int_equal(bench->log.events.count, 0);
    assert_int_equal(lab_watch_unfamiliar(bench->watch, &(Frame){.features = (double[]){0.5, 3}}), NONE);
    bench->glue = 1.8;
    estimate(bench, HOUR, 0.6, 0);
    assert_contains(last(bench)->message, "glue is 1.8");
    bench->glue = 0.5;
    estimate(bench, 2 * HOUR, 0.6, 0);
    assert_int_equal(last(bench)->change, CHANGE_CLEARED);
    bench->moisture = 50;
    estimate(bench, HOUR, 0.6, 0);
    assert_contains(last(bench)->message, "an input of no known effect");
}

TEST(a_guessed_input_clears_no_alert) {
    Bench *bench = *state;
    const TrainingRows *rows = bench->monitor.models->rows;
    static const AlertKind kinds[] = {ALERT_LIMIT, ALERT_DRIFT, ALERT_NOVELTY};
    lab_watch_experience(bench->watch, experience_create(rows->features, rows->count, 2, 2, rows->count));
    estimate(bench, 5 * DAY, 0.6, 0.01);
    bench->glue = -1;
    estimate(bench, 8 * HOUR, 0.3, 0.01);
    for (int stage = 0; stage < 4; stage++) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            assert_int_equal(alert_log_open(&bench->log, kinds[i]), stage < 3);
        bench->glue = stage ? 0.5 : NAN;
        bench->monitor.unlearnt = stage == 1 ? "glue" : NULL;
        estimate(bench, DAY, 0.6, 0.01);
    }
}

TEST(a_guessed_input_is_never_named_as_a_cause) {
    Bench *bench = *state;
    estimate(bench, 5 * DAY, 0.6, 0.01);
    bench->glue = NAN;
    estimate(bench, DAY, 0.3, 0.01);
    assert_int_equal(alert_log_open(&bench->log, ALERT_LIMIT), 1);
    for (size_t i = 0; i < bench->log.events.count; i++)
        assert_null(strstr(bench->log.events.items[i].message, "glue"));
}

TEST(an_input_with_no_history_is_not_novel) {
    Bench *bench = *state;
    double rows[200];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = i % 2 ? random_uniform(&bench->random) : NAN;
    lab_watch_experience(bench->watch, experience_create(rows, 100, 2, 2, 100));
    estimate(bench, 2 * HOUR, 0.6, 0);
    assert_int_equal(bench->log.events.count, 0);
}

#define BENCH_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

RUN_TESTS(BENCH_CASE(a_guessed_input_clears_no_alert), BENCH_CASE(a_guessed_input_is_never_named_as_a_cause),
          BENCH_CASE(an_input_with_no_history_is_not_novel), BENCH_CASE(the_limit_goes_by_risk_with_a_deadband),
          BENCH_CASE(a_stop_suspends_the_limit_and_a_product_change_ends_it),
          BENCH_CASE(drift_is_by_product_and_tells_the_time_left),
          BENCH_CASE(a_bias_correction_cannot_hide_a_disagreement), BENCH_CASE(the_lab_alert_names_each_cause),
          BENCH_CASE(a_five_percent_value_just_past_its_limit_must_stay_there),
          BENCH_CASE(a_record_that_arrives_just_past_its_limit_does_not_wait),
          BENCH_CASE(a_five_percent_value_clearly_past_its_limit_does_not_wait),
          BENCH_CASE(novelty_waits_unless_the_inputs_are_wild), BENCH_CASE(novelty_names_no_input_without_weight))
