/* Whatever leaves a product, a limit or a machine unwatched raises an alert. */
#include "base/random.h"
#include "tests/support/alert_log.h"

#include "tests/support/testing.h"

#define START (INT64_C(1782864000) * SECOND)
#define TAGS                                                                                                           \
    "links: {plc: {tcp: '127.0.0.1:1502', unit_id: 1}}\n"                                                              \
    "tags: {speed: {holding: 0}, power: {holding: 1}, load: {holding: 2}, heat: {holding: 3, units: C},"               \
    " recipe: {holding: 4, steady: true}}\n"                                                                           \
    "lines: {belt: {running: 'speed > 0.2', settle: {start: 10min}, product: {tag: recipe},"                           \
    " products: {fine: {codes: [1]}, coarse: {codes: [2]}}}}\n"
#define SITE(limits) TAGS "monitors: {drive: {line: belt, target: {tag: power}, period: 1s, limits: " limits "}}"

enum { SPEED, POWER, LOAD, HEAT, RECIPE, TAG_COUNT };

typedef struct {
    Config *config;
    AlertLog log;
    Playback *playback;
    Random random;
    Time now;
    double levels[TAG_COUNT], noise;
} Belt;

static void belt_close(Belt *belt) {
    playback_destroy(belt->playback);
    config_destroy(belt->config);
    alert_log_clear(&belt->log);
}

static void run(Belt *belt, Duration duration, double speed, double power) {
    belt->levels[SPEED] = speed;
    belt->levels[POWER] = power;
    for (const Time end = belt->now + duration; belt->now < end; belt->now += SECOND) {
        Sample samples[TAG_COUNT];
        for (uint32_t i = 0; i < TAG_COUNT; i++)
            samples[i] =
                (Sample){belt->levels[i] * (1 + (i == RECIPE ? 0 : belt->noise * random_normal(&belt->random))), i,
                         QUALITY_GOOD};
        playback_samples(belt->playback, &(SampleBatch){.time = belt->now, .samples = samples, .count = TAG_COUNT});
    }
}

#define OPEN_BELT(belt, yaml)                                                                                          \
    __attribute__((cleanup(belt_close))) Belt belt = {.config = config_from_text(yaml),                                \
                                                      .now = START,                                                    \
                                                      .levels = {[LOAD] = 500, [HEAT] = 40, [RECIPE] = 1},             \
                                                      .noise = 0.002};                                                 \
    belt.playback = alert_log_playback(&belt.log, belt.config);                                                        \
    run(&belt, 20 * MINUTE, 2.5, 44)

static size_t standing(const Belt *belt, AlertKind kind) {
    return alert_log_open(&belt->log, kind);
}

static Quality quality_of(const Belt *belt, const char *tag) {
    return engine_reading(playback_engine(belt->playback), config_find_tag(belt->config, tag)).quality;
}

TEST(stops_and_inrush_raise_nothing) {
    OPEN_BELT(belt, SITE("{low: 20, high: 75}"));
    for (int stop = 0; stop < 5; stop++) {
        belt.levels[LOAD] = 0;
        run(&belt, 30 * MINUTE, 0, 0);
        run(&belt, 10 * SECOND, 0, 160);
        run(&belt, 25 * SECOND, 1, 130);
        run(&belt, 2 * MINUTE, 2.5, 15);
        belt.levels[LOAD] = 500;
        run(&belt, 20 * MINUTE, 2.5, 44);
    }
    assert_int_equal(belt.log.events.count, 0);
}

TEST(a_stall_is_raised_within_a_minute_stopped_or_just_started) {
    for (int started = 0; started < 2; started++) {
        OPEN_BELT(belt, SITE("{high: 75}"));
        run(&belt, 5 * MINUTE, 0, 0);
        run(&belt, MINUTE, started ? 2.5 : 0, 120);
        assert_int_equal(standing(&belt, ALERT_LIMIT), 1);
        run(&belt, 3 * MINUTE, 0, 0);
        assert_int_equal(alert_log_count(&belt.log, ALERT_LIMIT, CHANGE_CLEARED), 1);
    }
}

TEST(a_limit_can_hold_only_while_running_or_always) {
    OPEN_BELT(running, SITE("{high: 75, while: running}"));
    run(&running, HOUR, 0, 120);
    assert_int_equal(running.log.events.count, 0);
    run(&running, 15 * MINUTE, 2.5, 120);
    run(&running, HOUR, 0, 0);
    assert_int_equal(alert_log_count(&running.log, ALERT_LIMIT, CHANGE_SUSPENDED), 1);

    OPEN_BELT(always, SITE("{low: 5, while: always}"));
    run(&always, MINUTE, 0, 2);
    assert_int_equal(standing(&always, ALERT_LIMIT), 1);
}

TEST(a_product_without_its_limit_is_unguarded_while_it_runs) {
    const struct {
        const char *site;
        double recipe;
        const char *words;
    } cases[] = {{SITE("{products: {fine: {high: 75}}}"), 2, "has no limit, though others have"},
                 {SITE("{products: {fine: {high: 75}}}"), 7, "is not under the line's products"},
                 {SITE("{high: 90, products: {fine: {high: 75}}}"), 7, "only the general limit"},
                 {SITE("{high: 90, products: {fine: {high: 75}}}"), 2, NULL},
                 {SITE("{products: {fine: {high: 75}, coarse: {}}}"), 2, NULL},
                 {SITE("{high: 90}"), 7, NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OPEN_BELT(belt, cases[i].site);
        belt.levels[RECIPE] = cases[i].recipe;
        run(&belt, 10 * MINUTE, 2.5, 44);
        assert_int_equal(belt.log.events.count, cases[i].words != NULL);
        if (cases[i].words)
            assert_contains(belt.log.events.items[0].message, cases[i].words);
        belt.levels[RECIPE] = 1;
        run(&belt, 10 * MINUTE, 2.5, 44);
        assert_int_equal(standing(&belt, ALERT_UNGUARDED), 0);
    }
}

TEST(only_an_alert_on_its_own_tags_explains_why_a_monitor_is_blind) {
    for (size_t dead_link = 0; dead_link < 2; dead_link++) {
        OPEN_BELT(belt,
                  "links: {plc: {tcp: '127.0.0.1:1502', unit_id: 1}, spare: {tcp: '127.0.0.1:1503', unit_id: 1}}\n"
                  "tags: {speed: {link: plc, holding: 0}, power: {link: plc, holding: 1},"
                  " load: {link: plc, holding: 2}, heat: {link: spare, holding: 3},"
                  " recipe: {link: plc, holding: 4, steady: true}, share: {expr: power / load, when: load > 100}}\n"
                  "monitors: {drive: {target: {tag: share}, period: 1s, limits: {high: 1}}}");
        belt.levels[LOAD] = 50;
        engine_link(playback_engine(belt.playback), belt.now, dead_link, -1, "no answer");
        run(&belt, HOUR, 2.5, 44);
        assert_int_equal(standing(&belt, ALERT_LINK), 1);
        assert_int_equal(standing(&belt, ALERT_UNGUARDED), dead_link == 1);
    }
}

TEST(a_plc_in_stop_is_one_alert_within_a_minute) {
    for (int zeroes = 0; zeroes < 2; zeroes++) {
        OPEN_BELT(belt, SITE("{high: 75}"));
        const double level = !zeroes;
        belt.noise = 0;
        belt.levels[LOAD] *= level;
        belt.levels[HEAT] *= level;
        run(&belt, 15 * SECOND, 2.5 * level, 44 * level);
        assert_int_equal(quality_of(&belt, "load"), QUALITY_FROZEN);
        run(&belt, 45 * SECOND, 2.5 * level, 44 * level);
        assert_int_equal(belt.log.events.count, 1);
        assert_contains(belt.log.events.items[0].message, "the PLC may be in STOP");
        belt.noise = 0.002;
        belt.levels[LOAD] = 500;
        belt.levels[HEAT] = 40;
        run(&belt, 5 * MINUTE, 2.5, 44);
        assert_int_equal(standing(&belt, ALERT_KIND_COUNT), 0);
    }
}

TEST(a_plc_in_stop_is_seen_through_an_offset_and_beside_its_running_clock) {
    for (int zeroes = 0; zeroes < 2; zeroes++)
        for (int phase = 0; phase < 60; phase += 7) {
            OPEN_BELT(belt, "links: {plc: {tcp: '127.0.0.1:1502', unit_id: 1}}\n"
                            "tags: {speed: {holding: 0}, power: {holding: 1}, load: {holding: 2, offset: -125},"
                            " heat: {holding: 3, units: C, offset: -50}, second: {holding: 4}}\n"
                            "monitors: {drive: {target: {tag: load}, period: 1s, limits: {low: 100}}}");
            for (int second = 0; second < 120 + phase + 25; second++) {
                const bool stopped = second >= 120 + phase, cleared = stopped && zeroes;
                belt.noise = stopped ? 0 : 0.002;
                belt.levels[RECIPE] = second % 60;
                belt.levels[LOAD] = cleared ? -125 : 500;
                belt.levels[HEAT] = cleared ? -50 : 40;
                run(&belt, SECOND, cleared ? 0 : 2.5, cleared ? 0 : 44);
            }
            assert_int_equal(quality_of(&belt, "load"), QUALITY_FROZEN);
            assert_int_equal(quality_of(&belt, "second"), QUALITY_GOOD);
            assert_int_equal(standing(&belt, ALERT_LIMIT), 0);
        }
}

RUN_TESTS(CASE(a_plc_in_stop_is_seen_through_an_offset_and_beside_its_running_clock),
          CASE(stops_and_inrush_raise_nothing), CASE(a_stall_is_raised_within_a_minute_stopped_or_just_started),
          CASE(a_limit_can_hold_only_while_running_or_always),
          CASE(a_product_without_its_limit_is_unguarded_while_it_runs),
          CASE(only_an_alert_on_its_own_tags_explains_why_a_monitor_is_blind),
          CASE(a_plc_in_stop_is_one_alert_within_a_minute))
