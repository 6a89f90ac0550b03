/* The conveyor example whole, on three simulated belts: each fault is one alert that names it, and weather is none. */
#include "tests/support/alert_log.h"
#include "tests/support/simulated.h"
#include "tests/support/testing.h"

enum { BELTS = 3 };
static const Duration PERIOD = 5 * MINUTE;
static const Time ONSET = SIMULATED_START + 17 * DAY;

/* The first belt has those faults. From the onset the first `dragging` belts draw 3% more, which no input explains. */
static AlertLog run(ConveyorSettings faults, size_t dragging, json_t **status) {
    AlertLog log = {0};
    AUTO(Config) config = belts_example(PERIOD);
    AUTO(Playback) playback = alert_log_playback(&log, config);
    Conveyor *belts[BELTS];
    Sample samples[BELTS * CONVEYOR_SIGNAL_COUNT];
    for (size_t belt = 0; belt < BELTS; belt++) {
        ConveyorSettings settings = belt ? (ConveyorSettings){0} : faults;
        settings.seed = 1 + belt;
        settings.start = SIMULATED_START;
        settings.never_stops = true;
        if (belt < dragging)
            settings.wear = (Fault){.size = 0.03, .from = ONSET};
        belts[belt] = conveyor_create(settings);
        for (size_t i = 0; i < CONVEYOR_SIGNAL_COUNT; i++) {
            AUTO_FREE char *name = text_format("cv0%zu.%s", belt + 1, conveyor_signals[i].name);
            samples[belt * CONVEYOR_SIGNAL_COUNT + i] =
                (Sample){0, (uint32_t)config_find_tag(config, name), QUALITY_GOOD};
        }
    }
    for (Time now = SIMULATED_START; now < ONSET + 2 * DAY; now += PERIOD) {
        for (size_t belt = 0; belt < BELTS; belt++) {
            const ConveyorReading *reading = conveyor_read(belts[belt], now);
            for (size_t i = 0; i < CONVEYOR_SIGNAL_COUNT; i++)
                samples[belt * CONVEYOR_SIGNAL_COUNT + i].value = reading->values[i];
        }
        playback_samples(playback, &(SampleBatch){.time = now, .samples = samples, .count = COUNT_OF(samples)});
    }
    if (status)
        *status = engine_status(playback_engine(playback));
    for (size_t belt = 0; belt < BELTS; belt++)
        conveyor_destroy(belts[belt]);
    return log;
}

TEST(each_fault_is_one_alert_that_names_it) {
    const Fault fault = {.size = 0.2, .from = ONSET};
    const struct {
        ConveyorSettings settings;
        const char *monitor, *named;
    } cases[] = {{{.slip = fault}, "cv01.speed", "speed 20% ("},
                 {{.hot_gearbox = fault}, "cv01.gearbox", "gearbox_temperature "},
                 {{.spillage = fault}, "cv01.energy", "energy "}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(json_t) status = NULL;
        AUTO_LOG log = run(cases[i].settings, 0, &status);
        assert_int_equal(alert_log_count(&log, ALERT_KIND_COUNT, CHANGE_RAISED), 1);
        assert_between(alert_log_hours(&log, ALERT_DRIFT, ONSET), 0, 6);
        assert_contains(json_get_text(json_array_get(json_object_get(status, "alerts"), 0), "message"), cases[i].named);
        assert_string_equal(log.events.items[0].subject, cases[i].monitor);
        const json_t *monitor = json_object_get(json_object_get(status, "monitors"), cases[i].monitor);
        assert_between(json_get_number(json_object_get(monitor, "baseline"), "rank"), 1, 2);
    }
}

TEST(a_stall_is_no_stop) {
    AUTO_LOG log = run((ConveyorSettings){.stall = {.size = 0.9, .from = ONSET}}, 0, NULL);
    assert_int_equal(alert_log_count(&log, ALERT_KIND_COUNT, CHANGE_RAISED), 1);
    assert_between(alert_log_hours(&log, ALERT_LIMIT, ONSET), 0, 0.1);
    assert_string_equal(alert_log_find(&log, ALERT_LIMIT, CHANGE_RAISED, ONSET)->subject, "cv01.speed");
}

TEST(what_all_sisters_show_is_weather_and_what_some_show_is_wear) {
    for (size_t dragging = 1; dragging <= BELTS; dragging++) {
        AUTO_LOG log = run((ConveyorSettings){0}, dragging, NULL);
        assert_int_equal(alert_log_count(&log, ALERT_DRIFT, CHANGE_RAISED), dragging % BELTS);
    }
}

RUN_TESTS(CASE(each_fault_is_one_alert_that_names_it), CASE(a_stall_is_no_stop),
          CASE(what_all_sisters_show_is_weather_and_what_some_show_is_wear))
