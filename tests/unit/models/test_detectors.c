#include "base/random.h"
#include "models/detectors/disagreement.h"
#include "models/detectors/experience.h"
#include "models/detectors/frozen.h"
#include "models/detectors/risk.h"
#include "models/detectors/slow_noise.h"
#include "tests/support/testing.h"

TEST(the_risk_follows_the_interval) {
    assert_near(limit_risk(10, 8, 12, 10, INFINITY), 0.5, 1e-9);
    assert_near(limit_risk(10, 8, 15, 8, INFINITY), 0.05, 1e-9);
    assert_near(limit_risk(10, 8, 15, 8, 15), 0.1, 1e-9);
    assert_near(limit_risk(10, 8, 15, 15, INFINITY), 0.95, 1e-9);
    assert_near(limit_risk(10, 8, 12, -INFINITY, INFINITY), 0, 0);
    assert_near(limit_risk(10, NAN, NAN, 10.1, INFINITY), 1, 0);
    assert_near(limit_risk(10, NAN, NAN, 10, INFINITY), 0, 0);
    assert_true(isnan(limit_risk(NAN, 8, 12, 10, INFINITY)));
}

static const CusumLimits LIMITS = {.allowance = 1, .threshold = 100, .clip = 30};

static int steps_until(Cusum *cusum, int tripped, double value) {
    int steps = 0;
    while (cusum->tripped != tripped && steps < 10000)
        cusum_add(cusum, &LIMITS, value, 1, ++steps * SECOND);
    return steps;
}

TEST(a_cusum_trips_by_size_and_clears_in_bounded_time) {
    Cusum cusum = {0};
    assert_int_equal(steps_until(&cusum, 1, 0.99), 10000);
    assert_int_equal(steps_until(&cusum, 1, 1e9), 4);
    assert_int_equal(steps_until(&cusum, 0, 3), 10000);
    assert_near(cusum_departure(&cusum, &LIMITS, 1).size, 3, 0.01);
    assert_near(cusum_departure(&cusum, &LIMITS, 1).slope, 0, 0);
    AUTO(json_t) saved = cusum_to_json(&cusum);
    cusum = cusum_from_json(saved);
    assert_int_equal(steps_until(&cusum, 0, 0), 200);
    assert_int_equal(steps_until(&cusum, -1, -3), 51);
}

TEST(a_cusum_measures_a_ramp) {
    Cusum cusum = {0};
    for (int step = 0; step <= 1000; step++)
        cusum_add(&cusum, &LIMITS, -0.01 * step, 1, step * SECOND);
    const Departure departure = cusum_departure(&cusum, &LIMITS, -1);
    assert_near(departure.size, -10, 1e-6);
    assert_near(departure.slope, -0.01, 1e-9);
    assert_near(departure.since, 101 * SECOND, SECOND);
}

typedef struct {
    double white, slow, memory, spikes;
} NoiseKind;

static double draw(NoiseKind kind, double *wander, Random *random) {
    *wander = kind.memory * *wander + sqrt(1 - kind.memory * kind.memory) * random_normal(random);
    const double spike = random_uniform(random) < kind.spikes ? 20 * random_normal(random) : 0;
    return kind.white * random_normal(random) + kind.slow * *wander + spike;
}

/* Each of several sites calibrates on 14 days at 5 min, and then runs for half a year. */
static double trips_a_month(NoiseKind kind, double tolerated) {
    enum { SITES = 8, MONTHS = 6, STEPS_A_DAY = 288 };
    int trips = 0;
    for (uint64_t site = 0; site < SITES; site++) {
        Random random = random_seeded(site, 0);
        double wander = random_normal(&random);
        SlowNoise noise = {0};
        for (int i = 0; i < 14 * STEPS_A_DAY; i++)
            slow_noise_add(&noise, draw(kind, &wander, &random));
        AUTO(json_t) saved = slow_noise_to_json(&noise);
        noise = slow_noise_from_json(saved);
        const CusumLimits limits = slow_noise_limits(&noise, (Sensitivity){5 * MINUTE, tolerated, 1.05, 1e-3, 0});
        Cusum cusum = {0};
        for (int i = 0; i < MONTHS * 30 * STEPS_A_DAY; i++) {
            const int before = cusum.tripped;
            cusum_add(&cusum, &limits, draw(kind, &wander, &random), 300, 0);
            trips += cusum.tripped && !before;
        }
    }
    return (double)trips / (SITES * MONTHS);
}

TEST(the_tolerated_rate_holds_on_noise_of_any_speed) {
    const NoiseKind kinds[] = {
        {1, 0, 0, 0}, {0.5, 1, 0.9, 0}, {0, 1, 0.99, 0}, {1, 0.3, 0.99, 0}, {1, 0.5, 0.9, 0.002}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const double strict = trips_a_month(kinds[i], 0.5), lax = trips_a_month(kinds[i], 10);
        print_message("noise %zu: %.2f a month where 0.5 is tolerated, %.2f where 10\n", i, strict, lax);
        assert_between(strict, 0, 0.5);
        assert_between(lax, 0.3, 10);
    }
}

TEST(experience_knows_ranges_and_combinations) {
    enum { ROWS = 500, WIDTH = 3 };
    double rows[ROWS][WIDTH];
    Random random = random_seeded(1, 0);
    for (size_t r = 0; r < ROWS; r++) {
        rows[r][0] = random_uniform(&random);
        rows[r][1] = 100 * rows[r][0] + random_normal(&random);
        rows[r][2] = r % 50 ? 230 : (double)NAN;
    }
    AUTO(Experience) experience = experience_create(rows[0], ROWS, WIDTH, WIDTH, ROWS);
    assert_int_equal(experience_judge(experience, (double[]){0.3, 30, 230}), FAMILIAR);
    assert_int_equal(experience_judge(experience, (double[]){0.8, NAN, 230.2}), FAMILIAR);
    assert_int_equal(experience_judge(experience, (double[]){1.06, 106, 230}), FRINGE);
    assert_int_equal(experience_judge(experience, (double[]){0.1, 90, 230}), NOVEL);
    assert_int_equal(experience_judge(experience, (double[]){0.3, 30, 400}), WILDLY_NOVEL);
    assert_int_equal(experience_novel_column(experience, (double[]){0.3, 30, 400}).column, 2);
    assert_null(experience_create(rows[0], 5, WIDTH, WIDTH, 5));
}

TEST(spreading_keeps_the_rare_rows) {
    double values[40];
    for (size_t r = 0; r < 40; r++)
        values[r] = r == 25 ? 90 : r == 33 ? -60 : (double)(r % 20);
    AUTO(Experience) experience = experience_create(values, 40, 1, 1, 20);
    bool marked[40] = {0};
    memset(marked, true, 20);
    experience_spread(experience, 22, marked);
    for (size_t r = 20; r < 40; r++)
        assert_int_equal(marked[r], r == 25 || r == 33);
}

TEST(a_run_of_results_disagrees_and_one_wild_result_does_not) {
    double residuals[60], unknown[60] = {0};
    Random random = random_seeded(2, 0);
    for (size_t i = 0; i < 60; i++)
        residuals[i] = random_normal(&random);
    residuals[59] = 1000;
    assert_between(disagreement_of(residuals, unknown, 60, 1e-3, 0.01).evidence, 0, 1);
    for (size_t i = 54; i < 60; i++)
        residuals[i] = random_normal(&random) - 3;
    const Disagreement found = disagreement_of(residuals, unknown, 60, 1e-3, 0.01);
    assert_between(found.evidence, 1.01, 2);
    assert_between(found.count, 5, 8);
    assert_near(found.mean, -3, 1);
}

TEST(a_residual_counts_by_the_deviation_that_was_expected_of_it) {
    double residuals[100], deviations[100];
    Random random = random_seeded(3, 0);
    for (size_t i = 0; i < 100; i++) {
        deviations[i] = 2;
        residuals[i] = i < 96 ? 2 * random_normal(&random) : -5.5;
    }
    assert_between(disagreement_of(residuals, deviations, 100, 1e-3, 0.01).evidence, 1.01, 2);
    for (size_t i = 96; i < 100; i++)
        deviations[i] = 6;
    assert_between(disagreement_of(residuals, deviations, 100, 1e-3, 0.01).evidence, 0, 0.5);
}

TEST(a_record_is_frozen_only_where_a_lively_value_stands_still) {
    enum { COUNT = 300 };
    double lively[COUNT], setpoint[COUNT];
    for (int i = 0; i < COUNT; i++) {
        lively[i] = i >= 100 && i < 150 ? 7.5 : i >= 200 && i < 250 ? 0 : 1 + i;
        setpoint[i] = floor(i / 40.0);
    }
    bool frozen[COUNT] = {0};
    mark_frozen(setpoint, COUNT, frozen);
    mark_frozen(lively, COUNT, frozen);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(frozen[i], i > 100 && i < 150);
}

RUN_TESTS(CASE(the_risk_follows_the_interval), CASE(a_cusum_trips_by_size_and_clears_in_bounded_time),
          CASE(a_cusum_measures_a_ramp), CASE(the_tolerated_rate_holds_on_noise_of_any_speed),
          CASE(experience_knows_ranges_and_combinations), CASE(spreading_keeps_the_rare_rows),
          CASE(a_run_of_results_disagrees_and_one_wild_result_does_not),
          CASE(a_residual_counts_by_the_deviation_that_was_expected_of_it),
          CASE(a_record_is_frozen_only_where_a_lively_value_stands_still))
