#include "tests/support/simulated.h"

#include "tests/support/testing.h"

#define START SIMULATED_START

static Press *steady_press(void) {
    return press_create((PressSettings){.seed = 3, .start = START, .never_stops = true});
}

TEST(a_seed_is_the_same_plant_however_often_it_is_read) {
    AUTO(Press) often = press_create((PressSettings){.seed = 5, .start = START});
    AUTO(Press) seldom = press_create((PressSettings){.seed = 5, .start = START});
    size_t stopped = 0, changes = 0;
    const PressProduct *product = &press_products[0];
    for (Time now = START; now < START + 10 * DAY; now += 20 * SECOND) {
        const PressReading *reading = press_read(often, now);
        stopped += isnan(reading->bond);
        changes += reading->product != product;
        product = reading->product;
        if (now % HOUR == 0 && !isnan(reading->bond))
            assert_true(press_read(seldom, now)->bond == reading->bond);
    }
    assert_true(stopped > 0 && changes > 10);
}

TEST(lost_glue_shows_at_once_on_the_meter_and_at_the_saw_after_the_way_there) {
    AUTO(Press) healthy = steady_press();
    AUTO(Press) faulty = steady_press();
    press_settings(faulty)->glue_loss = (Fault){.size = 0.3, .from = START + HOUR};
    Time now = START + HOUR;
    assert_near(press_read(faulty, now)->values[PRESS_CORE_GLUE] / press_read(healthy, now)->values[PRESS_CORE_GLUE],
                0.7, 0.01);
    double metres = 0;
    for (; press_read(faulty, now)->bond == press_read(healthy, now)->bond; now += SECOND)
        if (now >= START + HOUR + 6 * MINUTE)
            metres += press_read(healthy, now)->values[PRESS_SPEED] / 1000;
    assert_near(metres, 120, 1);
    assert_between(press_read(faulty, now)->bond / press_read(healthy, now)->bond, 0.7, 0.8);
}

TEST(no_sensor_sees_bad_resin_and_a_frozen_one_stands_still) {
    AUTO(Press) healthy = steady_press();
    AUTO(Press) faulty = steady_press();
    press_settings(faulty)->bad_resin = (Fault){.size = 0.2};
    const PressReading *bad = press_read(faulty, START + HOUR), *good = press_read(healthy, START + HOUR);
    assert_memory_equal(bad->values, good->values, sizeof bad->values);
    assert_near(bad->bond / good->bond, 0.8, 1e-9);
    press_settings(faulty)->frozen = (FrozenSensor){PRESS_CORE_FEED, {.size = 1}};
    assert_true(press_read(faulty, START + DAY)->values[PRESS_CORE_FEED] == good->values[PRESS_CORE_FEED]);
}

TEST(lab_results_come_late_with_eight_percent_noise) {
    AUTO(Press) press = press_create((PressSettings){.seed = 2, .start = START, .lab_every = HOUR});
    AUTO(Press) twin = press_create((PressSettings){.seed = 2, .start = START});
    press_read(press, START + 40 * DAY);
    double squares = 0, count = 0;
    for (LabResult result; press_lab_result(press, &result); count++) {
        assert_between(result.reported - result.sampled, HOUR, 3 * HOUR);
        squares += pow(result.value / press_read(twin, result.sampled)->bond - 1, 2);
    }
    assert_between(count, 850, 1000);
    assert_near(sqrt(squares / count), 0.08, 0.006);
}

static double mean_power(ConveyorSettings settings, Time from) {
    settings.start = START;
    settings.never_stops = true;
    AUTO(Conveyor) belt = conveyor_create(settings);
    double sum = 0;
    for (int hour = 0; hour < 100; hour++)
        sum += conveyor_read(belt, from + hour * HOUR)->values[CONVEYOR_POWER];
    return sum / 100;
}

TEST(wear_and_winter_take_more_power) {
    const Time winter = START + 190 * DAY;
    assert_between(mean_power((ConveyorSettings){.wear.size = 0.1}, START) / mean_power((ConveyorSettings){0}, START),
                   1.09, 1.13);
    assert_between(mean_power((ConveyorSettings){.seasons = true}, winter) / mean_power((ConveyorSettings){0}, winter),
                   1.05, 1.3);
}

TEST(a_belts_best_settings_lie_inside_their_ranges) {
    const double best[BELT_SETTING_COUNT] = {1.62, 510, 56, 1.1};
    for (size_t i = 0; i < 2 * BELT_SETTING_COUNT; i++) {
        double settings[BELT_SETTING_COUNT];
        memcpy(settings, best, sizeof best);
        settings[i / 2] = i % 2 ? belt_ranges[i / 2].range.low : belt_ranges[i / 2].range.high;
        assert_true(conveyor_energy_per_tonne(settings) > conveyor_energy_per_tonne(best));
    }
}

static void assert_maps(const Config *config, const char *prefix, const Signal *signals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = text_format("%s%s", prefix, signals[i].name);
        assert_true(config_find_tag(config, name) != NONE);
        const TagConfig *tag = &config->tags.items[config_find_tag(config, name)];
        assert_true(tag->address == signals[i].address && tag->type == signals[i].type);
        assert_true(tag->scale == signals[i].scale && text_equal(tag->units, signals[i].units));
    }
}

TEST(the_example_configs_map_every_signal) {
    AUTO(Config) press = press_example(MINUTE);
    AUTO(Config) conveyor = conveyor_example(MINUTE);
    assert_maps(press, "", press_signals, PRESS_SIGNAL_COUNT);
    assert_maps(conveyor, "cv01.", conveyor_signals, CONVEYOR_SIGNAL_COUNT);
    for (size_t i = 0; i < PRESS_PRODUCT_COUNT; i++)
        assert_true(config_limits(&press->monitors.items[0], press_products[i].name).low ==
                    press_products[i].low_limit);
}

RUN_TESTS(CASE(a_seed_is_the_same_plant_however_often_it_is_read),
          CASE(lost_glue_shows_at_once_on_the_meter_and_at_the_saw_after_the_way_there),
          CASE(no_sensor_sees_bad_resin_and_a_frozen_one_stands_still),
          CASE(lab_results_come_late_with_eight_percent_noise), CASE(wear_and_winter_take_more_power),
          CASE(a_belts_best_settings_lie_inside_their_ranges), CASE(the_example_configs_map_every_signal))
