/* Advice on a policy whose model is a known formula, so that the best settings are known too. */
#include "daemon/engine/advice/advice.h"

#include "daemon/engine/predictions.h"
#include "tests/support/testing.h"

#define SIGMA 0.02
#define EMISSION_SIGMA 0.1
#define Z_90 1.6448536
#define Z_99 2.3263479

typedef struct {
    Config *config;
    Monitor monitor, other;
    double features[6]; /* resin, heat and moisture, and one lag of each */
    double (*formula)(double resin, double heat);
    double other_features[2], emission_slope;
} Bench;

static void what_if(const void *self, const Frame *frame, Estimate *estimate) {
    const double *x = frame->features;
    estimate->value = ((const Bench *)self)->formula((x[0] + x[3]) / 2, (x[1] + x[4]) / 2);
    estimate->low = estimate->value - Z_90 * SIGMA;
    estimate->high = estimate->value + Z_90 * SIGMA;
    estimate->state = x[0] < 6.5 && x[1] < 195 ? STATE_DEGRADED : STATE_OK;
}

/* Its inputs are heat and resin, in that order. */
static void emission_if(const void *self, const Frame *frame, Estimate *estimate) {
    estimate->value = 7 + ((const Bench *)self)->emission_slope * (frame->features[1] - 8);
    estimate->low = estimate->value - Z_90 * EMISSION_SIGMA;
    estimate->high = estimate->value + Z_90 * EMISSION_SIGMA;
    estimate->state = STATE_OK;
}

static const MonitorPolicy policy = {.what_if = what_if}, emission_policy = {.what_if = emission_if};

/* The models have seen resin from 6 to 10, heat from 190 to 230 and one moisture. */
static Bench *bench_create(const char *heat_keys, const char *monitor_keys, double (*formula)(double, double)) {
    Bench *bench = NEW(Bench, 1);
    AUTO_FREE char *yaml =
        text_format("tags: {resin: , heat: , moisture: , bond: }\n"
                    "monitors: {m: {%s, inputs: [{tag: resin, adjust: {range: [5, 9.5], effect: up}},"
                    " {tag: heat, %s}, moisture]}, emission: {target: lab, inputs: [heat, resin]}}",
                    monitor_keys, heat_keys);
    char *mistakes = NULL;
    if (config_parse("advice.yaml", yaml, strlen(yaml), &bench->config, &mistakes) != OK)
        fail_msg("%s", mistakes);
    bench->formula = formula;
    memcpy(bench->features, (double[]){8, 210, 7, 8, 210, 7}, sizeof bench->features);
    Monitor *monitor = &bench->monitor;
    *monitor = (Monitor){.site = bench->config,
                         .config = &bench->config->monitors.items[0],
                         .lags.count = 1,
                         .frame.features = bench->features,
                         .models = model_set_create(),
                         .policy = &policy,
                         .self = bench};
    monitor->models->kind = monitor->config->kind;
    monitor->models->ensemble = ensemble_create();
    monitor->models->rows = monitor_rows_create(monitor->config, &(Lags){0}, 0);
    for (int i = 0; i <= 100; i++)
        training_rows_add(monitor->models->rows, (double[]){6 + 0.04 * i, 190 + 0.4 * i, 7}, 3, &(Observation){0});
    what_if(bench, &monitor->frame, &monitor->estimate);
    return bench;
}

static void bench_destroy(Bench *bench) {
    alerts_destroy(bench->monitor.alerts);
    model_set_release(bench->monitor.models);
    config_destroy(bench->config);
    free(bench);
}
DEFINE_AUTO(Bench, bench_destroy)

static Status ask(const Bench *bench, const char *request_text, json_t *reply, Error *error) {
    AUTO(json_t) request = json_loads(request_text, 0, NULL);
    AUTO(json_t) unread = json_object();
    return advise(&bench->monitor, (const Monitor *[]){&bench->monitor, &bench->other}, bench->other.config ? 2 : 1,
                  request, reply ? reply : unread, error);
}

static json_t *advice_of(const Bench *bench, const char *request_text) {
    json_t *reply = json_object();
    assert_ok(ask(bench, request_text, reply, &error));
    return reply;
}

static double setting_of(const json_t *reply, const char *input) {
    return json_get_number(json_object_get(json_object_get(reply, "inputs"), input), "setting");
}

#define LIMIT(low) "target: lab, limits: {low: " #low "}"

static double rising(double resin, double heat) {
    return 0.05 * resin + 0.5 * log(heat / 210);
}

TEST(the_cheapest_setting_just_meets_the_risk) {
    AUTO(Bench) bench = bench_create("", LIMIT(0.3), rising);
    AUTO(json_t) usual = advice_of(bench, "{}");
    AUTO(json_t) bold = advice_of(bench, "{\"risk\": 0.05}");
    assert_near(setting_of(usual, "resin"), (0.3 + Z_99 * SIGMA) / 0.05, 0.01);
    assert_near(setting_of(bold, "resin"), (0.3 + Z_90 * SIGMA) / 0.05, 0.01);
    assert_true(json_get_flag(usual, "meets_risk"));
    assert_between(json_get_number(json_object_get(usual, "then"), "risk"), 0.009, 0.01);
    assert_true(bench->features[0] == 8 && bench->features[3] == 8);
}

TEST(two_inputs_trade_off_by_their_costs) {
    AUTO(Bench) bench = bench_create("adjust: {range: [0, 300], effect: up, cost: 0.05}", LIMIT(0.35), rising);
    AUTO(json_t) reply = advice_of(bench, "{}");
    const double best_resin = (0.35 + Z_99 * SIGMA - rising(0, 200)) / 0.05;
    assert_near(setting_of(reply, "resin") + 0.05 * setting_of(reply, "heat"), best_resin + 0.05 * 200, 0.03);
}

TEST(advice_stays_within_experience_and_says_when_that_is_not_enough) {
    AUTO(Bench) easy = bench_create("", LIMIT(0.1), rising);
    AUTO(json_t) least = advice_of(easy, "{}");
    assert_near(setting_of(least, "resin"), 6.08, 1e-9);
    AUTO(Bench) hard = bench_create("", LIMIT(0.46), rising);
    AUTO(json_t) safest = advice_of(hard, "{}");
    assert_true(setting_of(safest, "resin") == 9.5 && !json_get_flag(safest, "meets_risk"));
    assert_contains(json_get_text(safest, "message"), "safest");
}

static double harmed_by_resin(double resin, double heat) {
    return rising(16 - resin, heat);
}

static double blind_to_resin(double resin, double heat) {
    return rising(8 + resin / 100, heat);
}

TEST(an_input_whose_learnt_effect_is_wrong_or_missing_gets_no_advice) {
    AUTO(Bench) harmed = bench_create("", LIMIT(0.3), harmed_by_resin);
    assert_error(ask(harmed, "{}", NULL, &error), FAILED, "lowers the target");
    assert_error(ask(harmed, "{\"set\": {\"resin\": 7}}", NULL, &error), FAILED, "effect: up");
    AUTO(Bench) blind = bench_create("adjust: {range: [0, 300], effect: up}", LIMIT(0.33), blind_to_resin);
    AUTO(json_t) reply = advice_of(blind, "{}");
    assert_true(isnan(setting_of(reply, "resin")) && setting_of(reply, "heat") < 205);
    assert_contains(json_get_text(reply, "message"), "hardly moves");
}

static double bending_back(double resin, double heat) {
    return rising(7 + fabs(resin - 7), heat);
}

TEST(a_model_that_bends_back_is_not_followed_past_the_bend) {
    AUTO(Bench) bench = bench_create("", LIMIT(0.1), bending_back);
    AUTO(json_t) reply = advice_of(bench, "{}");
    assert_near(setting_of(reply, "resin"), 7, 0.2);
}

static double energy(double resin, double heat) {
    return resin + pow(heat - 215, 2) / 100;
}

TEST(a_measured_target_is_itself_minimised) {
    AUTO(Bench) bench = bench_create("adjust: {range: [0, 300]}", "target: {tag: bond}", energy);
    AUTO(json_t) reply = advice_of(bench, "{}");
    assert_near(setting_of(reply, "heat"), 215, 0.5);
    assert_error(ask(bench, "{\"minimize\": \"cost\"}", NULL, &error), REFUSED, "no limit");
}

TEST(a_what_if_is_answered_only_within_experience) {
    AUTO(Bench) bench = bench_create("", LIMIT(0.3), rising);
    AUTO(json_t) reply = advice_of(bench, "{\"set\": {\"resin\": 7, \"heat\": 220}}");
    assert_near(json_get_number(json_object_get(reply, "then"), "estimate"), rising(7, 220), 1e-12);
    assert_error(ask(bench, "{\"set\": {\"resin\": 5}}", NULL, &error), REFUSED, "6.08 to 9.92");
    assert_error(ask(bench, "{\"set\": {\"resin\": 6.2, \"heat\": 192}}", NULL, &error), REFUSED, "other inputs");
    assert_error(ask(bench, "{\"set\": {\"moisture\": 7}}", NULL, &error), FAILED, "not seen it vary");
    assert_error(ask(bench, "{\"set\": {\"glue\": 7}}", NULL, &error), REFUSED, "no input 'glue'");
    assert_error(ask(bench, "{\"risk\": 5}", NULL, &error), REFUSED, "fraction");
    bench->monitor.estimate.state = STATE_STOPPED;
    assert_error(ask(bench, "{}", NULL, &error), FAILED, "stopped");
}

static void add_emission(Bench *bench, double limit, double slope) {
    bench->config->monitors.items[1].limits.all.high = limit;
    bench->emission_slope = slope;
    memcpy(bench->other_features, (double[]){210, 8}, sizeof bench->other_features);
    bench->other = (Monitor){.site = bench->config,
                             .config = &bench->config->monitors.items[1],
                             .frame.features = bench->other_features,
                             .policy = &emission_policy,
                             .self = bench};
    emission_if(bench, &bench->other.frame, &bench->other.estimate);
}

static void assert_advice(const Bench *bench, double resin, bool meets_risk, const char *binding) {
    AUTO(json_t) reply = advice_of(bench, "{}");
    assert_near(setting_of(reply, "resin"), resin, 0.01);
    assert_int_equal(json_get_flag(reply, "meets_risk"), meets_risk);
    assert_string_equal(json_get_text(reply, "binding"), binding);
    AUTO_FREE char *words = text_format("The limit that binds: %s of at", binding);
    assert_contains(json_get_text(reply, "message"), words);
}

TEST(advice_keeps_the_other_limits_and_names_the_one_that_binds) {
    AUTO(Bench) weak = bench_create("", LIMIT(0.42), rising);
    add_emission(weak, 12, 1);
    assert_advice(weak, (0.42 + Z_99 * SIGMA) / 0.05, true, "m");
    add_emission(weak, 7.5, 1);
    assert_advice(weak, 8.5 - Z_99 * EMISSION_SIGMA, false, "emission");
    add_emission(weak, 5, 1); /* both are past their limits, and neither gets worse */
    AUTO(json_t) stuck = advice_of(weak, "{}");
    assert_true(setting_of(stuck, "resin") == 8 && !json_get_flag(stuck, "meets_risk"));

    AUTO(Bench) strong = bench_create("", LIMIT(0.1), rising);
    add_emission(strong, 8, -1); /* as swelling rises with less resin */
    assert_advice(strong, 7 + Z_99 * EMISSION_SIGMA, true, "emission");
}

TEST(a_property_that_the_setting_does_not_move_does_not_steer_it) {
    AUTO(Bench) bench = bench_create("", LIMIT(0.3), rising);
    add_emission(bench, 7.15, -0.005);
    assert_advice(bench, (0.3 + Z_99 * SIGMA) / 0.05, false, "m");
}

TEST(a_property_with_no_estimate_is_not_taken_to_be_safe) {
    AUTO(Bench) bench = bench_create("", LIMIT(0.3), rising);
    add_emission(bench, 12, 1);
    bench->other.estimate = (Estimate){.value = NAN, .low = NAN, .high = NAN, .state = STATE_LEARNING};
    AUTO(json_t) reply = advice_of(bench, "{}");
    assert_false(json_get_flag(reply, "meets_risk"));
    assert_contains(json_get_text(reply, "message"), "emission could not be checked, as it is in the state learning");
}

static void ignore_alert(void *context, const AlertEvent *event) {
    (void)context, (void)event;
}

TEST(no_resin_is_saved_while_a_failed_board_stands) {
    AUTO(Bench) bench = bench_create("", LIMIT(0.3), rising);
    bench->monitor.alerts = alerts_create(bench->config, NULL, DAY, ignore_alert, NULL);
    Alert *alert = alert_for(bench->monitor.alerts, ALERT_LAB, SUBJECT_MONITOR, "m");
    alert_describe(alert, DAY, &(AlertDetails){.text = "failed", .value = 0.28, .limit = 0.3});
    alert_report(alert, DAY, CONDITION_PRESENT, NAN);
    alerts_advance(bench->monitor.alerts, 2 * DAY);
    assert_advice(bench, 8, true, "m");
    AUTO(json_t) reply = advice_of(bench, "{}");
    assert_contains(json_get_text(reply, "message"), "failed board of m stands");
    AUTO(json_t) asked = advice_of(bench, "{\"set\": {\"resin\": 7}}");
    assert_true(setting_of(asked, "resin") == 7);
}

TEST(the_known_range_is_that_of_the_product) {
    AUTO(Bench) bench = bench_create("", LIMIT(0.1), rising);
    strcpy(bench->monitor.frame.product, "thick");
    for (size_t row = 0; row <= 100; row++)
        bench->monitor.models->rows->observations[row].product = product_named(row < 50 ? "thin" : "thick");
    AUTO(json_t) reply = advice_of(bench, "{}");
    const json_t *seen = json_object_get(json_object_get(json_object_get(reply, "inputs"), "resin"), "seen");
    assert_near(json_number_value(json_array_get(seen, 0)), 8.04, 1e-9);
    assert_near(setting_of(reply, "resin"), 8.04, 1e-9);
    assert_error(ask(bench, "{\"set\": {\"resin\": 7}}", NULL, &error), REFUSED, "of thick, which is 8.04 to 9.96");
}

RUN_TESTS(CASE(advice_keeps_the_other_limits_and_names_the_one_that_binds),
          CASE(a_property_that_the_setting_does_not_move_does_not_steer_it),
          CASE(a_property_with_no_estimate_is_not_taken_to_be_safe),
          CASE(no_resin_is_saved_while_a_failed_board_stands), CASE(the_known_range_is_that_of_the_product),
          CASE(the_cheapest_setting_just_meets_the_risk), CASE(two_inputs_trade_off_by_their_costs),
          CASE(advice_stays_within_experience_and_says_when_that_is_not_enough),
          CASE(an_input_whose_learnt_effect_is_wrong_or_missing_gets_no_advice),
          CASE(a_model_that_bends_back_is_not_followed_past_the_bend), CASE(a_measured_target_is_itself_minimised),
          CASE(a_what_if_is_answered_only_within_experience))
