#include "base/random.h"
#include "models/optimize/loop.h"

#include "tests/support/testing.h"

typedef double Function(const double *x, Random *random);

static void trials_release(Trials *trials) {
    free(trials->items);
}
#define AUTO_TRIALS __attribute__((cleanup(trials_release))) Trials

static NextStep run(const Problem *problem, Function *function, Trials *trials) {
    Random random = random_seeded(problem->seed, 9);
    Trial trial;
    NextStep step;
    while ((step = optimize_next(problem, trials, &trial)) == NEXT_SPREAD || step == NEXT_VERIFY) {
        for (size_t k = 0; k < problem->dimensions; k++)
            assert_between(trial.settings[k], problem->low[k], problem->high[k]);
        for (size_t i = 0; i < trials->count; i++)
            assert_memory_not_equal(trial.settings, trials->items[i].settings, sizeof trial.settings);
        trial.measured = function(trial.settings, &random);
        PUSH(*trials, trial);
    }
    return step;
}

static double hill(const double *x, Random *random __attribute__((unused))) {
    return 100 + 100 * exp(-pow(x[0] / 1000 - 0.7, 2) * 5 - pow(x[1] * 100 - 0.3, 2) * 3 - pow(x[2] + 0.4, 2));
}

static double slope(const double *x, Random *random __attribute__((unused))) {
    return 1e6 + x[0] - 2 * x[1];
}

static double noisy_bowl(const double *x, Random *random) {
    return 100 + 100 * (pow(x[0] - 0.3, 2) + pow(x[1] - 0.6, 2)) + random_normal(random);
}

static double flat(const double *x __attribute__((unused)), Random *random __attribute__((unused))) {
    return 0;
}

TEST(it_finds_a_peak_in_any_units_and_predicts_it) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        const Problem problem = {3, {0, 0, -1}, {1000, 0.01, 1}, true, 0.0099, 28, seed};
        AUTO_TRIALS trials = {0};
        run(&problem, hill, &trials);
        const Trial *best = optimize_best(&problem, &trials);
        assert_between(best->measured, 199.5, 200);
        assert_near(best->predicted, best->measured, 1.98);
    }
}

TEST(a_small_relative_error_does_not_end_it_short_of_the_optimum) {
    const Problem problem = {2, {0, 0}, {1, 1}, false, 0.0099, 40, 1};
    AUTO_TRIALS trials = {0};
    assert_int_equal(run(&problem, slope, &trials), NEXT_GOAL_MET);
    assert_between(trials.count, 9, 20);
    assert_near(optimize_best(&problem, &trials)->measured, 1e6 - 2, 0.01);
}

TEST(noise_does_not_lead_it_astray) {
    const Problem problem = {2, {0, 0}, {1, 1}, false, 0.0099, 24, 1};
    AUTO_TRIALS trials = {0};
    run(&problem, noisy_bowl, &trials);
    const double *found = optimize_best(&problem, &trials)->settings;
    assert_between(hypot(found[0] - 0.3, found[1] - 0.6), 0, 0.12);
}

TEST(any_budget_is_kept_even_where_nothing_can_be_learnt) {
    for (size_t budget = 1; budget <= 9; budget += 2) {
        const Problem problem = {1, {-1}, {1}, false, 0, budget, 1};
        AUTO_TRIALS trials = {0};
        assert_int_equal(run(&problem, flat, &trials), NEXT_BUDGET_SPENT);
        assert_int_equal(trials.count, budget);
    }
}

TEST(earlier_trials_replace_the_start_and_cost_no_budget) {
    const Problem wider = {3, {0, 0, -2}, {1000, 0.01, 1}, true, 0, 0, 5};
    const Problem problem = {3, {0, 0, -1}, {1000, 0.01, 1}, true, 0, 4, 1};
    AUTO_TRIALS trials = {optimize_spread(&wider, 150), 150, 150};
    for (size_t i = 0; i < trials.count; i++) {
        trials.items[i].measured = hill(trials.items[i].settings, NULL);
        trials.items[i].given = true;
    }
    run(&problem, hill, &trials);
    assert_int_equal(optimize_spent(&trials), 4);
    assert_between(optimize_best(&problem, &trials)->measured, 199.8, 200);
}

TEST(a_stray_earlier_trial_does_not_stop_it) {
    static const double strays[] = {-9999, 3e8, 1e100};
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        const Problem problem = {2, {0, 0}, {1, 1}, false, 0, 16, 1};
        AUTO_TRIALS trials = {0};
        PUSH(trials, (Trial){{strays[i], 0.5}, NAN, 110, true});
        PUSH(trials, (Trial){{strays[i], 0.7}, NAN, 120, true});
        run(&problem, noisy_bowl, &trials);
        assert_int_equal(optimize_spent(&trials), 16);
        assert_true(isfinite(trials.items[trials.count - 1].predicted));
        const double *found = optimize_best(&problem, &trials)->settings;
        assert_between(hypot(found[0] - 0.3, found[1] - 0.6), 0, 0.15);
    }
}

RUN_TESTS(CASE(a_stray_earlier_trial_does_not_stop_it), CASE(it_finds_a_peak_in_any_units_and_predicts_it),
          CASE(a_small_relative_error_does_not_end_it_short_of_the_optimum), CASE(noise_does_not_lead_it_astray),
          CASE(any_budget_is_kept_even_where_nothing_can_be_learnt),
          CASE(earlier_trials_replace_the_start_and_cost_no_budget))
