#include "base/random.h"
#include "daemon/engine/signals/counter_rate.h"
#include "tests/support/testing.h"

static double mean(const Trace *trace, Time from, Time to) {
    return integral_mean(trace_integral(trace, from), trace_integral(trace, to), to - from);
}

static void add_each_second(Trace *trace, const double *values, size_t count) {
    for (Time i = 0; i < (Time)count; i++)
        trace_add(trace, i * SECOND, values[i], (i + 3) * SECOND, SECOND);
}

TEST(a_mean_is_that_of_the_known_samples) {
    enum { COUNT = 500 };
    Random random = random_seeded(3, 0);
    double values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = random_uniform(&random) < 0.1 ? NAN : 1e6 + round(4 * random_uniform(&random));
    values[7] = 1e17;
    Trace trace = {.exact = DAY};
    add_each_second(&trace, values, COUNT);
    for (int trial = 0; trial < 1000; trial++) {
        const size_t first = 8 + random_below(&random, COUNT - 60), count = 10 + random_below(&random, 40);
        double sum = 0, known = 0;
        for (size_t i = first; i < first + count; i++) {
            sum += isnan(values[i]) ? 0 : values[i];
            known += !isnan(values[i]);
        }
        assert_near(mean(&trace, (Time)first * SECOND, (Time)(first + count) * SECOND), sum / known, 1e-6);
    }
    free(trace.points.items);
}

TEST(a_gap_is_bridged_briefly_and_then_unknown) {
    Trace trace = {.exact = DAY};
    add_each_second(&trace, (const double[]){5, NAN, NAN, NAN, 6}, 5);
    bool held = false;
    assert_true(trace_value(&trace, 0, &held) == 5 && !held);
    assert_true(trace_value(&trace, 2 * SECOND, &held) == 5 && held);
    assert_true(isnan(trace_value(&trace, 3 * SECOND, &held)));
    assert_true(isnan(trace_value(&trace, -1, &held)));
    assert_true(isnan(trace_value(&trace, 9 * SECOND, &held)));
    assert_true(isnan(mean(&trace, SECOND, 4 * SECOND)));
    trace_add(&trace, HOUR, 7, HOUR + SECOND, SECOND);
    assert_true(isnan(mean(&trace, 0, HOUR)));
    free(trace.points.items);
}

TEST(a_month_of_seconds_is_thinned_but_keeps_its_means) {
    Trace trace = {.exact = MINUTE};
    const Time end = 30 * DAY;
    for (Time time = 0; time < end; time += SECOND)
        trace_add(&trace, time, duration_seconds(time), time + SECOND, SECOND);
    assert_between(trace.points.capacity, 60, 3000);
    for (Duration age = 2 * MINUTE; age < end / 2; age *= 2)
        assert_near(mean(&trace, end - 2 * age, end - age), duration_seconds(end - 3 * age / 2) - 0.5,
                    duration_seconds(age) / 1000);
    free(trace.points.items);
}

TEST(distance_is_frozen_through_a_stop) {
    Trace speed = {.exact = DAY};
    add_each_second(&speed, (const double[]){2, 2, 0, 0, 0, 4, 4}, 7);
    assert_int_equal(trace_time_of_change(&speed, 6 * SECOND, -2), 5500 * MILLISECOND);
    assert_int_equal(trace_time_of_change(&speed, 6 * SECOND, -7), 500 * MILLISECOND);
    assert_int_equal(trace_time_of_change(&speed, SECOND, 6), 6 * SECOND);
    assert_int_equal(trace_time_of_change(&speed, 6 * SECOND, -9), NO_TIME);
    assert_int_equal(trace_time_of_change(&speed, 6 * SECOND, 100), NO_TIME);
    free(speed.points.items);
}

TEST(a_counter_wraps_only_at_a_plausible_rate) {
    const RateConfig config = {.per = MINUTE, .over = 4 * SECOND, .wraps_at = 65536};
    static const double counts[] = {65480, 65490, 65500, 65510, 65520, 65530, 4, 14, 24, 0, 10, 20};
    CounterRate rate = {0};
    for (Time i = 0; i < (Time)COUNT_OF(counts); i++) {
        const double per_minute = counter_rate_update(&rate, &config, i * SECOND, counts[i], (i + 3) * SECOND);
        if (i < 2)
            assert_true(isnan(per_minute));
        else
            assert_near(per_minute, 600, 1e-6);
    }
    free(rate.rise.points.items);
}

RUN_TESTS(CASE(a_mean_is_that_of_the_known_samples), CASE(a_gap_is_bridged_briefly_and_then_unknown),
          CASE(a_month_of_seconds_is_thinned_but_keeps_its_means), CASE(distance_is_frozen_through_a_stop),
          CASE(a_counter_wraps_only_at_a_plausible_rate))
