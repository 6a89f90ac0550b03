/* The report's worth of the spare margin, on a line whose law is known: the bond is a twentieth of the dose. */
#include "base/random.h"
#include "daemon/engine/playback/playback.h"
#include "daemon/store/report/report.h"
#include "tests/support/served.h"

#include "tests/support/testing.h"

#define START (20000 * DAY)
#define PERIOD (10 * MINUTE)

static Status no_estimate(void *context, size_t monitor, Time time, Estimate *estimate, Error *error) {
    (void)context, (void)monitor, (void)time, (void)error;
    *estimate = (Estimate){.value = NAN, .low = NAN, .high = NAN};
    return OK;
}

static Status last_models(void *playback, size_t monitor, ModelSet **set, Error *error) {
    (void)error;
    *set = model_set_share(playback_models(playback, monitor));
    return OK;
}

/* The dose varies from 8 to 12 for five days, and is then 10 for the day that is reported. Returns its one product. */
static json_t *report_with(const char *limits) {
    AUTO(Config)
    config = config_formatted("tags: {dose: {period: 10min}, flow: {expr: 100 * dose}, core: {expr: 60 * dose}}\n"
                              "lines: {press: {resin: {tag: flow, dose: dose, dosed_flow: core, price: 0.5}}}\n"
                              "monitors: {bond: {line: press, target: lab, inputs: [dose], limits: {%s}}}\n",
                              limits);
    AUTO(Playback) playback = NULL;
    AUTO(json_t) report = NULL;
    Random random = random_seeded(1, 0);
    LabResults results = {0};
    assert_ok(playback_create(config, &(PlaybackOptions){0}, &playback, &error));
    for (Time now = START; now < START + 6 * DAY; now += PERIOD) {
        const double dose =
            now < START + 5 * DAY ? 8 + 4 * random_uniform(&random) : 10 + 1e-3 * random_normal(&random);
        const Sample sample = {dose, (uint32_t)config_find_tag(config, "dose"), QUALITY_GOOD};
        playback_samples(playback, &(SampleBatch){.time = now, .samples = &sample, .count = 1});
        if (now % HOUR == 0)
            PUSH(results, playback_lab(playback, (LabResult){.sampled = now,
                                                             .reported = now + 1,
                                                             .value = dose / 20 + 0.002 * random_normal(&random)}));
    }
    const ReportSource source = {
        *playback_archive(playback), &results, &(Holds){0}, playback, no_estimate, last_models};
    assert_ok(report_from(&source, config, (ReportQuery){NULL, START + 5 * DAY, START + 6 * DAY}, &report, &error));
    free(results.items);
    const json_t *line = json_array_get(json_object_get(report, "lines"), 0);
    return json_incref(json_array_get(json_object_get(line, "products"), 0));
}

TEST(the_resin_that_could_go_brings_the_five_percent_value_to_its_limit) {
    AUTO(json_t) product = report_with("low: 0.45, high: 0.51");
    const json_t *spare = json_object_get(product, "spare_resin");
    const double share = (0.5 - 1.71 * 0.002 - 0.45) / 0.5;
    assert_near(json_get_number(product, "resin"), 24000, 10);
    assert_near(json_get_number(spare, "share"), share, 0.01);
    assert_near(json_get_number(spare, "worth"), share * 24 * 600 * 0.5, 75);
    assert_string_equal(json_get_text(spare, "bound_by"), "bond");
}

TEST(it_goes_no_lower_than_the_doses_on_record) {
    AUTO(json_t) product = report_with("low: 0.2");
    const json_t *spare = json_object_get(product, "spare_resin");
    assert_between(json_get_number(spare, "share"), 0.15, 0.2);
    assert_null(json_get_text(spare, "bound_by"));
}

TEST(there_is_no_worth_without_a_limit_that_less_resin_would_near) {
    AUTO(json_t) product = report_with("high: 0.7");
    assert_true(json_is_null(json_object_get(product, "spare_resin")));
}

RUN_TESTS(CASE(the_resin_that_could_go_brings_the_five_percent_value_to_its_limit),
          CASE(it_goes_no_lower_than_the_doses_on_record),
          CASE(there_is_no_worth_without_a_limit_that_less_resin_would_near))
