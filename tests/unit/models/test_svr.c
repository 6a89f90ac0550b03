#include "base/random.h"
#include "models/learners/smo.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/regression.h"

#include "tests/support/testing.h"

static Tuning random_tuning(Random *random) {
    return (Tuning){METHOD_SVR, .c = exp(random_between(random, -2, 3.5)),
                    .gamma = exp(random_between(random, -3, 2.5)), .epsilon = random_between(random, 0, 0.08)};
}

TEST(predictions_match_libsvm_on_random_problems) {
    const TrainSettings settings = plain_settings(METHOD_SVR);
    for (uint64_t seed = 0; seed < 24; seed++) {
        Random random = random_seeded(seed, 1);
        AUTO(Dataset) rows = friedman_rows(20 + random_below(&random, 300), 1 + random_below(&random, 14), 1, seed);
        const Tuning tuning = random_tuning(&random);
        AUTO(Libsvm) oracle = libsvm_train(rows, &tuning, 0, 0);
        FOR_EACH_INSTRUCTION_SET {
            AUTO(Model) model = NULL;
            assert_ok(fit_model(rows, &settings, &tuning, &model, &error));
            for (size_t row = 0; row < rows->rows; row++) {
                double prediction = 0;
                model_predict(model, rows->x + row * rows->inputs, &prediction);
                assert_near(prediction, libsvm_predict(oracle, row), 0.004);
            }
        }
    }
}

static double searched_rmse(const Dataset *rows, const TrainSettings *settings, Tuning *tuning) {
    AUTO_FREE double *predictions = NEW(double, rows->rows);
    assert_ok(tune_model(rows, settings, tuning, predictions, &error));
    return scores_of(rows->y, predictions, rows->rows, 1).rmse;
}

TEST(the_grid_finds_libsvms_best_error) {
    static const double c[] = {16, 0.25, 2}, gamma[] = {0.1, 0.5, 2, 8}, epsilon[] = {0.01, 0.05};
    TrainSettings settings = plain_settings(METHOD_SVR);
    assert_ok(train_set_list(&settings, "c", c, COUNT_OF(c), &error));
    assert_ok(train_set_list(&settings, "gamma", gamma, COUNT_OF(gamma), &error));
    assert_ok(train_set_list(&settings, "epsilon", epsilon, COUNT_OF(epsilon), &error));
    for (uint64_t seed = 0; seed < 4; seed++) {
        AUTO(Dataset) rows = friedman_rows(123, 3 + seed, 0.2 + (double)seed, seed);
        double least = INFINITY;
        for (size_t i = 0; i < 24; i++) {
            const Tuning tuning = {METHOD_SVR, .c = c[i % 3], .gamma = gamma[i / 6], .epsilon = epsilon[i / 3 % 2]};
            least = fmin(least, libsvm_cross_validate(rows, &tuning, settings.folds));
        }
        Tuning chosen;
        const double found = searched_rmse(rows, &settings, &chosen);
        assert_near(found / least, 1, 0.005);
        assert_near(found / libsvm_cross_validate(rows, &chosen, settings.folds), 1, 0.003);
    }
}

TEST(the_cheaper_searches_come_close_to_the_grid) {
    AUTO(Dataset) rows = friedman_rows(200, 6, 1, 3);
    TrainSettings settings = plain_settings(METHOD_SVR);
    Tuning chosen;
    const double by_grid = searched_rmse(rows, &settings, &chosen);
    settings.search = SEARCH_FAST;
    assert_between(searched_rmse(rows, &settings, &chosen) / by_grid, 0.995, 1.05);
    settings.search = SEARCH_FISH;
    assert_between(searched_rmse(rows, &settings, &chosen) / by_grid, 0.9, 1.03);
}

typedef struct {
    FloatColumns points;
    float *targets;
} Points;

static Points points_of(const Dataset *rows) {
    const Points made = {float_columns_create(rows->rows, rows->inputs), floats_zeroed(rows->rows)};
    for (size_t row = 0; row < rows->rows; row++) {
        made.targets[row] = (float)rows->y[row];
        for (size_t k = 0; k < rows->inputs; k++)
            column_at(&made.points, k)[row] = (float)rows->x[row * rows->inputs + k];
    }
    return made;
}

static Smo *solved(const Points *problem, size_t budget_bytes, size_t steps) {
    AUTO(KernelRows) kernel = kernel_rows_create(&problem->points, 1, budget_bytes);
    AUTO(Smo) smo = smo_create(problem->points.rows);
    smo_reset(smo, problem->targets);
    smo_retune(smo, problem->targets, 8, 0.02);
    return smo_solve(smo, kernel, 0.001, steps) ? TAKE(smo) : NULL;
}

TEST(a_small_row_cache_changes_nothing_and_too_few_steps_are_a_failure) {
    AUTO(Dataset) rows = friedman_rows(400, 5, 1, 1);
    const Points problem = points_of(rows);
    AUTO(Smo) whole = solved(&problem, KERNEL_BUDGET_BYTES, SIZE_MAX);
    for (size_t budget = 0; budget < 100000; budget += 40000) {
        AUTO(Smo) cached = solved(&problem, budget, SIZE_MAX);
        assert_memory_equal(cached->coefficients, whole->coefficients, rows->rows * sizeof(double));
    }
    assert_null(solved(&problem, KERNEL_BUDGET_BYTES, 100));
    free(problem.points.values);
    free(problem.targets);
}

TEST(a_tube_that_holds_every_row_is_refused) {
    AUTO(Dataset) rows = friedman_rows(50, 5, 1, 1);
    const TrainSettings settings = plain_settings(METHOD_SVR);
    Model *model = NULL;
    assert_error(fit_model(rows, &settings, &(Tuning){METHOD_SVR, .c = 1, .gamma = 1, .epsilon = 0.6}, &model, &error),
                 REFUSED, "flat");
}

TEST(a_solver_that_does_not_converge_gives_no_model) {
    AUTO(Dataset) rows = friedman_rows(60, 2, 5, 1);
    const TrainSettings settings = plain_settings(METHOD_SVR);
    Model *model = NULL;
    assert_error(fit_model(rows, &settings, &(Tuning){METHOD_SVR, .c = 1e6, .gamma = 3}, &model, &error), FAILED,
                 "did not converge");
}

TEST(many_rows_match_libsvm_even_with_tied_targets) {
    AUTO(Dataset) rows = friedman_rows(2600, 5, 1, 1);
    for (size_t row = 0; row < rows->rows; row++)
        rows->y[row] = round(8 * rows->y[row]) / 8;
    const Tuning tuning = {METHOD_SVR, .c = 2, .gamma = 1, .epsilon = 0.03};
    TrainSettings settings = plain_settings(METHOD_SVR);
    settings.folds = 2;
    assert_ok(train_set_tuning(&settings, &tuning, &error));
    AUTO(Libsvm) oracle = libsvm_train(rows, &tuning, 0, 0);
    const double oracle_rmse = libsvm_cross_validate(rows, &tuning, settings.folds);
    FOR_EACH_INSTRUCTION_SET {
        AUTO(Model) model = NULL;
        assert_ok(fit_model(rows, &settings, &tuning, &model, &error));
        for (size_t row = 0; row < rows->rows; row++) {
            double prediction = 0;
            model_predict(model, rows->x + row * rows->inputs, &prediction);
            assert_near(prediction, libsvm_predict(oracle, row), 0.004);
        }
        assert_near(searched_rmse(rows, &settings, &(Tuning){0}) / oracle_rmse, 1, 0.001);
    }
}

TEST(residuals_do_not_drift_under_a_large_c) {
    AUTO(Dataset) rows = friedman_rows(2600, 8, 1, 1);
    const Points problem = points_of(rows);
    AUTO(KernelRows) kernel = kernel_rows_create(&problem.points, 0.06F, KERNEL_BUDGET_BYTES);
    AUTO(Smo) smo = smo_create(rows->rows);
    smo_reset(smo, problem.targets);
    smo_retune(smo, problem.targets, 256, 0.01);
    assert_true(smo_solve(smo, kernel, 0.001, SIZE_MAX));
    /* Summed by the rows that the solver used: with fused multiply-adds the kernel need not be symmetric to the bit. */
    AUTO_FREE double *fitted = NEW(double, rows->rows);
    for (size_t other = 0; other < rows->rows; other++) {
        const float *similarities = kernel_rows_get(kernel, other);
        for (size_t row = 0; row < rows->rows; row++)
            fitted[row] += smo->coefficients[other] * similarities[row];
    }
    for (size_t row = 0; row < rows->rows; row++)
        assert_near(smo->arrays.residual[row], problem.targets[row] - fitted[row], 1e-4);
    free(problem.points.values);
    free(problem.targets);
}

TEST(on_small_skewed_tables_the_grid_finds_the_best_of_its_settings) {
    static const double c[] = {0.1, 0.4, 1.6, 6.4, 25, 100}, gamma[] = {0.04, 0.12, 0.4, 1.2, 4};
    TrainSettings settings = plain_settings(METHOD_SVR), single = settings;
    assert_ok(train_set_list(&settings, "c", c, COUNT_OF(c), &error));
    assert_ok(train_set_list(&settings, "gamma", gamma, COUNT_OF(gamma), &error));
    assert_ok(train_set_list(&settings, "epsilon", &(double){0.03}, 1, &error));
    for (uint64_t seed = 0; seed < 40; seed++) {
        AUTO(Dataset) rows = friedman_rows(80, 5, 1, seed);
        for (size_t row = 0; row < rows->rows; row++)
            rows->x[5 * row + 3] = exp(6 * rows->x[5 * row + 3]);
        Tuning chosen;
        double least = INFINITY;
        for (size_t i = 0; i < COUNT_OF(c) * COUNT_OF(gamma); i++) {
            const Tuning tuning = {METHOD_SVR, .c = c[i % 6], .gamma = gamma[i / 6], .epsilon = 0.03};
            assert_ok(train_set_tuning(&single, &tuning, &error));
            least = fmin(least, searched_rmse(rows, &single, &chosen));
        }
        assert_near(searched_rmse(rows, &settings, &chosen) / least, 1, 0.005);
    }
}

RUN_TESTS(CASE(on_small_skewed_tables_the_grid_finds_the_best_of_its_settings),
          CASE(many_rows_match_libsvm_even_with_tied_targets), CASE(residuals_do_not_drift_under_a_large_c),
          CASE(predictions_match_libsvm_on_random_problems), CASE(the_grid_finds_libsvms_best_error),
          CASE(the_cheaper_searches_come_close_to_the_grid),
          CASE(a_small_row_cache_changes_nothing_and_too_few_steps_are_a_failure),
          CASE(a_tube_that_holds_every_row_is_refused), CASE(a_solver_that_does_not_converge_gives_no_model))
