#include "daemon/engine/signals/counter_rate.h"

#include "tests/support/testing.h"

enum { READINGS = 100 };

typedef struct {
    double highest, lowest, last;
} Rates;

static Rates rates_of(const double *counts) {
    const RateConfig config = {.per = SECOND, .over = 20 * SECOND, .wraps_at = 0x1p32};
    CounterRate rate = {0};
    Rates rates = {NAN, NAN, NAN};
    for (Time i = 0; i < READINGS; i++) {
        rates.last = counter_rate_update(&rate, &config, i * SECOND, counts[i], (i + 3) * SECOND);
        rates.highest = fmax(rates.highest, rates.last);
        rates.lowest = fmin(rates.lowest, rates.last);
    }
    free(rate.rise.points.items);
    return rates;
}

static void count_up(double *counts, double start, double step) {
    for (int i = 0; i < READINGS; i++)
        counts[i] = start + step * i;
}

TEST(wrong_readings_at_any_moment_never_raise_the_rate) {
    static const double wrong[] = {0, 1, 5e6 - 65536, 5e6 + 65536, 0xFFFFFFFF};
    for (size_t kind = 0; kind < COUNT_OF(wrong); kind++)
        for (int from = kind < 2 ? 0 : 2; from < 50; from++)
            for (int length = 1; length <= 3; length++) {
                double counts[READINGS];
                count_up(counts, 5e6, 10);
                for (int i = from; i < from + length; i++)
                    counts[i] = counts[i + 10] = wrong[kind];
                const Rates rates = rates_of(counts);
                assert_near(rates.highest, 10, 1e-6);
                assert_near(rates.last, 10, 1e-6);
            }
}

TEST(a_moment_at_zero_changes_no_rate_whether_the_belt_runs_or_stands) {
    for (int step = 0; step <= 10; step += 10) {
        double counts[READINGS];
        count_up(counts, 5e6, step);
        counts[40] = counts[41] = counts[42] = 0;
        const Rates rates = rates_of(counts);
        assert_near(rates.highest, step, 1e-6);
        assert_near(rates.lowest, step, 1e-6);
    }
}

TEST(a_wrong_reading_that_lasts_lowers_no_rate) {
    static const double wrong[] = {0, 1, 0xFFFFFFFF};
    const RateConfig config = {.per = SECOND, .over = 20 * SECOND, .wraps_at = 0x1p32};
    for (size_t kind = 0; kind < COUNT_OF(wrong); kind++)
        for (Time end = 31; end < 95; end++) {
            CounterRate rate = {0};
            for (Time i = 0; i < READINGS; i++) {
                const double count = i >= 30 && i < end ? wrong[kind] : 5e6 + 10 * (double)i;
                const double found = counter_rate_update(&rate, &config, i * SECOND, count, (i + 3) * SECOND);
                if (!isnan(found))
                    assert_near(found, 10, 1e-6);
            }
            free(rate.rise.points.items);
        }
}

TEST(a_preset_is_no_production_and_a_reset_at_a_stop_reads_as_a_stop) {
    double counts[READINGS];
    count_up(counts, 1000, 10);
    for (int i = 30; i < READINGS; i++)
        counts[i] = i < 40 ? counts[i] + 1e5 : i < 65 ? counts[39] : 0;
    const Rates rates = rates_of(counts);
    assert_near(rates.highest, 10, 1e-6);
    assert_near(rates.last, 0, 1e-6);
}

TEST(a_counter_that_is_reset_as_it_stops_is_believed_the_second_time) {
    double counts[READINGS] = {0};
    for (int i = 0; i < 10; i++)
        counts[i] = 1000 + 10 * i;
    assert_true(isnan(rates_of(counts).last));
    for (int i = 40; i < 50; i++)
        counts[i] = 10 * (i - 39);
    assert_near(rates_of(counts).last, 0, 1e-6);
}

TEST(a_real_speedup_and_a_total_that_rises_in_batches_are_believed) {
    double faster[READINGS], batches[READINGS];
    for (int i = 0; i < READINGS; i++) {
        const int dumped = i / 10;
        faster[i] = 5e6 + i + 999.0 * MAX(i - 50, 0);
        batches[i] = 5e6 + i + 1000.0 * dumped;
    }
    assert_near(rates_of(faster).last, 1000, 1e-6);
    assert_near(rates_of(batches).last, 101, 1e-6);
}

RUN_TESTS(CASE(a_wrong_reading_that_lasts_lowers_no_rate),
          CASE(a_counter_that_is_reset_as_it_stops_is_believed_the_second_time),
          CASE(wrong_readings_at_any_moment_never_raise_the_rate),
          CASE(a_moment_at_zero_changes_no_rate_whether_the_belt_runs_or_stands),
          CASE(a_preset_is_no_production_and_a_reset_at_a_stop_reads_as_a_stop),
          CASE(a_real_speedup_and_a_total_that_rises_in_batches_are_believed))
