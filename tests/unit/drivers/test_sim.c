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

TEST(a_seed_keeps_the_readings_and_results_that_figures_rest_on) {
    AUTO(Press) press = press_create((PressSettings){.seed = 1, .start = START, .all_properties = true});
    AUTO(Press) plain = press_create((PressSettings){.seed = 1, .start = START});
    AUTO(Conveyor) belt = conveyor_create((ConveyorSettings){.seed = 12, .start = START});
    double sum = 0;
    for (Time now = START; now < START + 5 * DAY; now += HOUR) {
        sum += press_read(press, now)->values[PRESS_MOISTURE] + conveyor_read(belt, now)->values[CONVEYOR_POWER];
        press_read(plain, now);
        for (LabResult result, alone; press_lab_result(press, &result);)
            if (result.monitor == BOND) {
                assert_true(press_lab_result(plain, &alone) && alone.value == result.value);
                sum += result.value;
            }
    }
    assert_near(sum, 4569.743, 1e-3);
}

TEST(a_board_is_tested_for_several_properties_each_at_its_own_delay) {
    AUTO(Press) press = press_create((PressSettings){.seed = 2, .start = START, .all_properties = true});
    press_read(press, START + 100 * DAY);
    double counts[PROPERTY_COUNT] = {0}, failures[PROPERTY_COUNT] = {0};
    Time last = START;
    for (LabResult result; press_lab_result(press, &result); last = result.reported) {
        const PropertyTest *test = &property_tests[result.monitor];
        assert_true(result.reported >= last && result.specimen_count == test->specimens);
        assert_between(result.reported - result.sampled - test->conditioning, HOUR, 3 * HOUR);
        double sum = 0;
        for (size_t i = 0; i < result.specimen_count; i++)
            sum += result.specimens[i];
        assert_near(sum / (double)result.specimen_count, result.value, 1e-9);
        const PressProduct *product = press_products;
        while (!text_equal(product->name, result.product))
            product++;
        const Range limits = product_limits(product, (BoardProperty)result.monitor);
        counts[result.monitor]++;
        failures[result.monitor] += result.value < limits.low || result.value > limits.high;
    }
    for (size_t i = 0; i < PROPERTY_COUNT; i++) {
        assert_near(counts[i] * (double)property_tests[i].one_in, 590, 30);
        assert_between(failures[i] / counts[i], 0, 0.05);
    }
}

TEST(a_stack_holds_one_order_and_an_order_one_product) {
    AUTO(Press) press = press_create((PressSettings){.seed = 4, .start = START});
    PressReading last = *press_read(press, START);
    for (Time now = START; now < START + 10 * DAY; now += MINUTE) {
        const PressReading *reading = press_read(press, now);
        if (isnan(reading->bond))
            continue;
        assert_true(reading->order == last.order || reading->values[PRESS_STACK] == last.values[PRESS_STACK] + 1);
        assert_true(reading->product == last.product || reading->order > last.order);
        assert_between(reading->values[PRESS_ORDER] - reading->order, 0, 1);
        last = *reading;
    }
    assert_between(last.order - 4101, 20, 40);
    assert_between(last.values[PRESS_STACK], 400, 600);
}

TEST(each_press_fault_shows_on_its_own_gauge_and_in_the_board) {
    const struct {
        PressSettings settings;
        PressSignal gauge;
        double shown;
        bool more_formaldehyde;
    } faults[] = {{{.wet_core.size = 0.3}, PRESS_MOISTURE, 1.3, true},
                  {{.hardener_loss.size = 0.3}, PRESS_HARDENER, 0.7, true},
                  {{.glue_loss.size = 0.3}, PRESS_CORE_GLUE, 0.7, false}};
    AUTO(Press) healthy = press_create((PressSettings){.start = START, .never_stops = true});
    const PressReading *good = press_read(healthy, START + HOUR);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        PressSettings settings = faults[i].settings;
        settings.start = START;
        settings.never_stops = true;
        AUTO(Press) faulty = press_create(settings);
        const PressReading *bad = press_read(faulty, START + HOUR);
        for (size_t gauge = 0; gauge < PRESS_SIGNAL_COUNT; gauge++)
            if (gauge != PRESS_CORE_PRESSURE)
                assert_near(bad->values[gauge] / good->values[gauge], gauge == faults[i].gauge ? faults[i].shown : 1,
                            0.02);
        assert_between(bad->bond / good->bond, 0.6, 0.92);
        assert_true(bad->properties[SWELLING] > good->properties[SWELLING]);
        assert_true((bad->properties[FORMALDEHYDE] > good->properties[FORMALDEHYDE]) == faults[i].more_formaldehyde);
    }
}

static ConveyorReading belt_after_hours(ConveyorSettings settings) {
    settings.start = START;
    settings.never_stops = true;
    AUTO(Conveyor) belt = conveyor_create(settings);
    return *conveyor_read(belt, START + 5 * HOUR);
}

TEST(each_belt_fault_shows_where_a_keeper_would_look) {
    const ConveyorReading healthy = belt_after_hours((ConveyorSettings){0}),
                          stalled = belt_after_hours((ConveyorSettings){.stall.size = 1}),
                          slipping = belt_after_hours((ConveyorSettings){.slip.size = 0.1}),
                          hot = belt_after_hours((ConveyorSettings){.hot_gearbox.size = 0.5}),
                          spilling = belt_after_hours((ConveyorSettings){.spillage.size = 0.2});
    const double *good = healthy.values;
    assert_near(good[CONVEYOR_SPEED] / good[CONVEYOR_DRIVE_SPEED], 0.99, 0.008);
    assert_near(slipping.values[CONVEYOR_SPEED] / slipping.values[CONVEYOR_DRIVE_SPEED], 0.89, 0.01);
    assert_true(stalled.values[CONVEYOR_SPEED] == 0 && stalled.values[CONVEYOR_MODE] > 0);
    assert_true(stalled.values[CONVEYOR_POWER] > 1.5 * good[CONVEYOR_POWER]);
    assert_near((hot.values[CONVEYOR_GEARBOX] - good[CONVEYOR_AMBIENT]) /
                    (good[CONVEYOR_GEARBOX] - good[CONVEYOR_AMBIENT]),
                1.5, 0.05);
    assert_true(hot.values[CONVEYOR_POWER] == good[CONVEYOR_POWER]);
    assert_near(spilling.values[CONVEYOR_LOAD] / good[CONVEYOR_LOAD], 0.8, 0.01);
    assert_true(spilling.values[CONVEYOR_POWER] == good[CONVEYOR_POWER]);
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
          CASE(lab_results_come_late_with_eight_percent_noise),
          CASE(a_seed_keeps_the_readings_and_results_that_figures_rest_on),
          CASE(a_board_is_tested_for_several_properties_each_at_its_own_delay),
          CASE(a_stack_holds_one_order_and_an_order_one_product),
          CASE(each_press_fault_shows_on_its_own_gauge_and_in_the_board),
          CASE(each_belt_fault_shows_where_a_keeper_would_look), CASE(wear_and_winter_take_more_power),
          CASE(a_belts_best_settings_lie_inside_their_ranges), CASE(the_example_configs_map_every_signal))
