/* A line whose tags all read the time in seconds, so that a feature tells when it was measured. */
#include "daemon/engine/exclusions.h"
#include "daemon/engine/model_set.h"
#include "daemon/engine/playback/sample_log.h"
#include "daemon/engine/signals/tracking.h"
#include "tests/support/testing.h"

static const char LINE[] = "tags:\n"
                           "  clock: {period: 1s}\n"
                           "  speed: {period: 1s}\n"
                           "  recipe: {period: 1s}\n"
                           "  per_speed: {expr: 'clock / speed', when: 'speed > 0.6'}\n"
                           "lines:\n"
                           "  line:\n"
                           "    speed: {tag: speed, to_m_per_s: 1}\n"
                           "    running: 'speed > 0.1'\n"
                           "    settle: {start: 30s, change: 20s}\n"
                           "    stations:\n"
                           "      {bin: {at_m: 0, plus: 1min}, former: {at_m: 0}, press: {from_m: 50, to_m: 90},\n"
                           "       saw: {at_m: 120}}\n"
                           "    product: {tag: recipe, at: former}\n"
                           "    products: {thin: {codes: [104]}}\n"
                           "monitors:\n"
                           "  bond:\n"
                           "    line: line\n"
                           "    target: lab\n"
                           "    sampled_at: saw\n"
                           "    inputs:\n"
                           "      - {tag: clock, name: in_bin, at: bin}\n"
                           "      - {tag: clock, name: in_press, at: press}\n"
                           "      - {time_in: press}\n"
                           "      - {tag: clock, name: delayed, delay: 10s, average: 4s}\n"
                           "      - per_speed\n";
enum { IN_BIN, IN_PRESS, TIME_IN, DELAYED, PER_SPEED, INPUTS };

typedef struct {
    Config *config;
    SampleLog *log;
    Archive archive;
} Plant;

/* 1 m/s; stopped from 1000 s to 1500 s; 0.5 m/s from 3000 s. The product changes at 2000 s. */
static int record_plant(void **state) {
    static Plant plant;
    char *mistakes = NULL;
    if (config_parse("line.yaml", LINE, strlen(LINE), &plant.config, &mistakes) != OK)
        fail_msg("%s", mistakes);
    plant.log = sample_log_create(NEVER, NULL);
    plant.archive = sample_log_archive(plant.log);
    for (Time second = 0; second <= 4000; second++) {
        const double speed = second >= 3000 ? 0.5 : (double)(second < 1000 || second >= 1500);
        const Sample samples[] = {
            {(double)second, (uint32_t)config_find_tag(plant.config, "clock"), QUALITY_GOOD},
            {speed, (uint32_t)config_find_tag(plant.config, "speed"), QUALITY_GOOD},
            {second < 2000 ? 104 : 7, (uint32_t)config_find_tag(plant.config, "recipe"), QUALITY_GOOD}};
        sample_log_add(plant.log, &(SampleBatch){.time = second * SECOND, .samples = samples, .count = 3});
    }
    *state = &plant;
    return 0;
}

static int forget_plant(void **state) {
    Plant *plant = *state;
    sample_log_destroy(plant->log);
    config_destroy(plant->config);
    return 0;
}

static FrameJob *frames_at(const Plant *plant, bool at_sampling, const int *seconds, size_t count) {
    FrameJob *job = frame_job_create(0, &(Lags){10 * SECOND, 2, {0, 1, 3}}, count);
    job->at_sampling = at_sampling;
    for (size_t i = 0; i < count; i++)
        job->times[i] = seconds[i] * SECOND;
    frame_job_fill(job, plant->config, &plant->archive);
    assert_int_equal(job->count, count);
    return job;
}

TEST(inputs_are_read_when_the_material_passed) {
    AUTO(FrameJob) job = frames_at(*state, true, (const int[]){3900, 830}, 2);
    const Frame *slow = &job->frames[0], *fast = &job->frames[1];
    assert_int_equal(fast->time, 800 * SECOND);
    assert_near(fast->features[IN_BIN], 800 - 90 - 60, 0);
    assert_near(fast->features[IN_PRESS], 779.5, 1e-6);
    assert_near(fast->features[TIME_IN], 40, 1e-6);
    assert_near(fast->features[DELAYED], 787.5, 1e-6);
    assert_near(fast->features[PER_SPEED], 800, 0);
    assert_near(fast->features[INPUTS + IN_BIN], 644.5, 1e-6);
    assert_near(fast->features[2 * INPUTS + IN_BIN], 629.5, 1e-6);
    assert_int_equal(slow->time, 3840 * SECOND);
    assert_near(slow->features[IN_BIN], 3840 - 180 - 60, 0);
    assert_near(slow->features[TIME_IN], 80, 1e-6);
    assert_true(isnan(slow->features[PER_SPEED]));
}

TEST(a_stop_freezes_the_distance_and_a_start_settles) {
    AUTO(FrameJob) job = frames_at(*state, false, (const int[]){1200, 1510, 1675, 1685, 5000}, 5);
    assert_int_equal(job->frames[0].line, LINE_STOPPED);
    assert_int_equal(job->frames[1].line, LINE_SETTLING);
    assert_near(job->frames[1].features[IN_BIN], 1000 - 80 - 60, 0);
    assert_near(job->frames[1].features[TIME_IN], 540, 1e-6);
    assert_near(job->frames[1].features[INPUTS + PER_SPEED], 1504.5, 1e-6);
    assert_true(isnan(job->frames[1].features[2 * INPUTS + DELAYED]));
    assert_int_equal(job->frames[2].line, LINE_SETTLING);
    assert_int_equal(job->frames[3].line, LINE_RUNNING);
    assert_int_equal(job->frames[4].line, LINE_UNKNOWN);
    assert_true(isnan(job->frames[4].features[DELAYED]));
}

TEST(the_product_travels_with_the_mat) {
    AUTO(FrameJob) job = frames_at(*state, false, (const int[]){2089, 2091, 2111}, 3);
    assert_string_equal(job->frames[0].product, "thin");
    assert_int_equal(job->frames[0].line, LINE_RUNNING);
    assert_string_equal(job->frames[1].product, "7");
    assert_int_equal(job->frames[1].line, LINE_SETTLING);
    assert_int_equal(job->frames[2].line, LINE_RUNNING);
}

TEST(a_grid_keeps_the_first_running_frames) {
    const Plant *plant = *state;
    AUTO(FrameJob) job = frame_job_create(0, &(Lags){0}, 0);
    job->every = 400 * SECOND;
    job->from = 1;
    job->to = DAY;
    job->most = 3;
    frame_job_fill(job, plant->config, &plant->archive);
    assert_int_equal(job->count, 3);
    assert_int_equal(job->times[1], 800 * SECOND);
    assert_int_equal(job->frames[2].time, 2000 * SECOND);
    assert_near(job->frames[2].features[PER_SPEED], 2000, 0);
}

TEST(a_record_polled_more_slowly_than_today_still_serves) {
    const Plant *plant = *state;
    for (size_t i = 0; i < plant->config->tags.count; i++)
        plant->config->tags.items[i].period = SECOND / 10;
    AUTO(FrameJob) job = frames_at(plant, true, (const int[]){830}, 1);
    assert_int_equal(job->frames->time, 800 * SECOND);
    assert_near(job->frames->features[IN_PRESS], 779.5, 1e-6);
}

TEST(a_sample_goes_stale_after_three_periods_and_so_does_what_is_made_from_it) {
    const Config *config = ((Plant *)*state)->config;
    AUTO(Signals) signals = signals_create(config, NONE);
    const size_t clock = config_find_tag(config, "clock"), per_speed = config_find_tag(config, "per_speed");
    const Sample samples[] = {{2, (uint32_t)config_find_tag(config, "speed"), QUALITY_GOOD},
                              {8, (uint32_t)clock, QUALITY_GOOD}};
    signals_add(signals, &(SampleBatch){.time = DAY, .samples = samples, .count = 2}, NULL);
    assert_near(signals_reading(signals, per_speed, DAY + 3 * SECOND - 1).value, 4, 0);
    assert_int_equal(signals_reading(signals, clock, DAY + 3 * SECOND).quality, QUALITY_STALE);
    assert_true(isnan(signals_reading(signals, clock, DAY + 3 * SECOND).value));
    signals_add(signals, &(SampleBatch){.time = DAY + 5 * SECOND, .samples = samples, .count = 1}, NULL);
    assert_int_equal(signals_reading(signals, per_speed, DAY + 5 * SECOND).quality, QUALITY_STALE);
}

static Config *line_with(const char *old, const char *new) {
    const char *at = strstr(LINE, old);
    AUTO_FREE char *text = text_format("%.*s%s%s", (int)(at - LINE), LINE, new, at + strlen(old));
    Config *config = NULL;
    char *mistakes = NULL;
    if (config_parse("line.yaml", text, strlen(text), &config, &mistakes) != OK)
        fail_msg("%s", mistakes);
    return config;
}

TEST(a_sample_is_traced_along_a_line_that_takes_hours) {
    AUTO(Config) config = line_with("to_m_per_s: 1", "to_m_per_s: 0.01");
    Plant plant = {.config = config, .log = sample_log_create(NEVER, NULL)};
    plant.archive = sample_log_archive(plant.log);
    for (Time second = 0; second <= 40000; second += 10) {
        const Sample samples[] = {{(double)second, (uint32_t)config_find_tag(config, "clock"), QUALITY_GOOD},
                                  {1, (uint32_t)config_find_tag(config, "speed"), QUALITY_GOOD},
                                  {104, (uint32_t)config_find_tag(config, "recipe"), QUALITY_GOOD}};
        sample_log_add(plant.log, &(SampleBatch){second * SECOND, 10 * SECOND, samples, 3, NULL});
    }
    AUTO(FrameJob) job = frames_at(&plant, true, (const int[]){39000, 100, 20000}, 3);
    sample_log_destroy(plant.log);
    assert_near(job->frames[0].time, 36000 * SECOND, 10);
    assert_near(job->frames[0].features[IN_BIN], 27000 - 60, 12000.0 / 64);
    assert_string_equal(job->frames[0].product, "thin");
    assert_int_equal(job->frames[1].time, NO_TIME);
    assert_near(job->frames[2].features[TIME_IN], 4000, 1e-3);
}

static bool redefines(const char *old, const char *before, const char *after) {
    AUTO(Config) first = line_with(old, before);
    AUTO(Config) second = line_with(old, after);
    AUTO_FREE char *was = monitor_definition(first, 0), *is = monitor_definition(second, 0);
    return !text_equal(was, is);
}

TEST(whatever_changes_the_meaning_of_a_feature_changes_the_definition) {
    const char *formula = "{expr: 'clock / speed', when: 'speed > 0.6'}";
    assert_true(redefines("to_m_per_s: 1", "to_m_per_s: 1", "to_m_per_s: 0.0167"));
    assert_true(redefines("> 0.6", "> 0.6", "> 0.2"));
    assert_true(redefines(formula, "{expr: dry}\n  dry: {expr: clock}", "{expr: dry}\n  dry: {expr: clock / 2}"));
    assert_true(
        redefines(formula, "{rate: {of: clock, per: 1h, over: 5min}}", "{rate: {of: recipe, per: 1h, over: 5min}}"));
    assert_true(
        redefines(formula, "{rate: {of: clock, per: 1h, over: 5min}}", "{rate: {of: clock, per: 1h, over: 1h}}"));
    assert_false(redefines("  clock: {period: 1s}\n  speed: {period: 1s}",
                           "  clock: {period: 1s}\n  speed: {period: 1s}",
                           "  speed: {period: 2s}\n  other: {period: 1s}\n  clock: {period: 1s}"));
}

static void ask(Exclusions *exclusions, const char *text, Status expected) {
    AUTO(json_t) request = json_loads(text, 0, NULL);
    AUTO(json_t) reply = json_object();
    Error error;
    assert_int_equal(exclusions_request(exclusions, DAY, request, reply, &error), expected);
}

TEST(an_excluded_tag_covers_what_was_made_from_it_until_lifted) {
    const Plant *plant = *state;
    Exclusions *first = exclusions_create(plant->config, NULL);
    ask(first, "{\"command\": \"exclude\", \"subject\": \"nothing\", \"from\": 1, \"to\": 2}", REFUSED);
    ask(first, "{\"command\": \"exclude\", \"subject\": \"clock\", \"from\": 9, \"to\": 2}", REFUSED);
    ask(first, "{\"command\": \"exclude\", \"subject\": \"clock\", \"from\": 1000, \"to\": 2000}", OK);
    AUTO(json_t) saved = exclusions_save(first);
    exclusions_destroy(first);
    Exclusions *restored = exclusions_create(plant->config, saved);
    assert_false(exclusions_cover(restored, 0, 999, 0));
    assert_true(exclusions_cover(restored, 0, 150 * SECOND, 0));
    assert_false(exclusions_cover(restored, 0, HOUR, 0));
    assert_true(exclusions_cover(restored, 0, HOUR, HOUR));
    ask(restored, "{\"command\": \"include\", \"id\": 1}", OK);
    assert_false(exclusions_cover(restored, 0, 1500, 0));
    ask(restored, "{\"command\": \"include\", \"id\": 1}", REFUSED);
    exclusions_destroy(restored);
}

int main(void) {
    const struct CMUnitTest tests[] = {CASE(inputs_are_read_when_the_material_passed),
                                       CASE(a_sample_goes_stale_after_three_periods_and_so_does_what_is_made_from_it),
                                       CASE(a_stop_freezes_the_distance_and_a_start_settles),
                                       CASE(the_product_travels_with_the_mat),
                                       CASE(a_grid_keeps_the_first_running_frames),
                                       CASE(a_record_polled_more_slowly_than_today_still_serves),
                                       CASE(a_sample_is_traced_along_a_line_that_takes_hours),
                                       CASE(whatever_changes_the_meaning_of_a_feature_changes_the_definition),
                                       CASE(an_excluded_tag_covers_what_was_made_from_it_until_lifted)};
    return cmocka_run_group_tests(tests, record_plant, forget_plant);
}
