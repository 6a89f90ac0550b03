/* A simulated line with two properties that follow one unseen cause: `quick` is tested each hour, and `slow` every
 * third, and reported ten hours later. */
#include <math.h>

#include "base/random.h"
#include "tests/support/alert_log.h"
#include "tests/support/testing.h"

#define PERIOD (30 * MINUTE)
#define START (20000 * DAY)
#define SLOW_DELAY (10 * HOUR)

enum { SLOW, QUICK };

typedef struct {
    Config *config;
    Playback *playback;
    Random random;
    Time now;
    double unseen;
    LabResults waiting;
    size_t reported;
} Line;

static Line line_open(const char *line_of_quick) {
    AUTO_FREE char *yaml = text_format("tags: {glue: {period: 30min}}\n"
                                       "lines: {one: {}, two: {}}\n"
                                       "monitors:\n"
                                       "  slow: {line: one, target: lab, inputs: [glue], period: 30min}\n"
                                       "  quick: {line: %s, target: lab, inputs: [glue], period: 30min}\n",
                                       line_of_quick);
    Line line = {.config = config_from_text(yaml), .random = random_seeded(1, 0), .now = START};
    assert_ok(playback_create(line.config, &(PlaybackOptions){0}, &line.playback, &error));
    return line;
}

static void line_close(Line *line) {
    playback_destroy(line->playback);
    config_destroy(line->config);
    free(line->waiting.items);
}
#define OPEN_LINE(line, line_of_quick) __attribute__((cleanup(line_close))) Line line = line_open(line_of_quick)

static double slow_estimate(const Line *line) {
    return engine_estimate(playback_engine(line->playback), SLOW)->value;
}

/* Returns the RMSE of the slow property's estimates. */
static double run(Line *line, Duration duration) {
    double squares = 0, count = 0;
    for (const Time end = line->now + duration; line->now < end; count++) {
        const Time now = line->now += PERIOD;
        line->unseen = 0.98 * line->unseen + 0.2 * random_normal(&line->random);
        const double glue = 10 + random_normal(&line->random), slow = glue + 0.5 * line->unseen;
        const double quick = 2 * glue - line->unseen, noise = 0.3 * random_normal(&line->random);
        playback_samples(line->playback, &(SampleBatch){.time = now, .samples = &(Sample){.value = glue}, .count = 1});
        playback_advance(line->playback, now);
        squares += pow(slow_estimate(line) - slow, 2);
        if (now % HOUR)
            playback_lab(line->playback,
                         (LabResult){.monitor = QUICK, .sampled = now, .reported = now, .value = quick + noise});
        if (now % (3 * HOUR) == 0)
            PUSH(line->waiting, (LabResult){.sampled = now, .reported = now + SLOW_DELAY, .value = slow + noise});
        if (line->reported < line->waiting.count && line->waiting.items[line->reported].reported <= now)
            playback_lab(line->playback, line->waiting.items[line->reported++]);
    }
    return sqrt(squares / count);
}

TEST(a_quick_test_sharpens_a_slow_property_of_its_own_line) {
    OPEN_LINE(together, "one");
    OPEN_LINE(apart, "two");
    run(&together, 15 * DAY);
    run(&apart, 15 * DAY);
    assert_between(run(&together, 15 * DAY) / run(&apart, 15 * DAY), 0, 0.9);
}

TEST(a_withdrawn_result_and_a_restart_leave_the_other_property_as_it_was) {
    OPEN_LINE(plain, "one");
    OPEN_LINE(mended, "one");
    run(&plain, 15 * DAY + PERIOD);
    run(&mended, 15 * DAY + PERIOD);
    const LabResult wrong = playback_lab(
        mended.playback, (LabResult){.monitor = QUICK, .sampled = mended.now, .reported = mended.now, .value = 12});
    run(&plain, PERIOD);
    run(&mended, PERIOD);
    assert_between(slow_estimate(&mended) - slow_estimate(&plain), 0.01, 0.5);
    playback_lab_standing(mended.playback, mended.now + SECOND, wrong.id, LAB_WITHDRAWN);
    assert_ok(playback_restart(mended.playback, mended.config, mended.now + 2 * SECOND, &error));
    run(&plain, PERIOD);
    run(&mended, PERIOD);
    assert_near(slow_estimate(&mended), slow_estimate(&plain), 1e-6);
}

RUN_TESTS(CASE(a_quick_test_sharpens_a_slow_property_of_its_own_line),
          CASE(a_withdrawn_result_and_a_restart_leave_the_other_property_as_it_was))
