#include "base/random.h"
#include "models/soft_sensor/blend.h"
#include "models/soft_sensor/columns.h"
#include "models/soft_sensor/conformal.h"
#include "models/soft_sensor/filler.h"
#include "models/soft_sensor/gate.h"
#include "models/soft_sensor/minimize.h"
#include "models/soft_sensor/process.h"
#include "models/soft_sensor/recipe.h"
#include "models/soft_sensor/thinning.h"

#include "tests/support/testing.h"

static const Layout LAYOUT = {.inputs = 3, .windows = 2, .widths = {1, 1}};
enum { WIDTH = 6, TELLING = 4 };

/* Feature 1 is nearly feature 0. The target is a curve in TELLING, a wave in time and an offset for each product. */
static Dataset *made_up_rows(size_t count, uint64_t seed) {
    Dataset *rows = evidence_create(count, WIDTH, NULL);
    Random random = random_seeded(seed, 0);
    for (size_t row = 0; row < count; row++) {
        double *x = rows->x + row * WIDTH;
        for (size_t i = 0; i < WIDTH; i++)
            x[i] = random_normal(&random);
        x[1] = x[0] + 0.1 * x[1];
        const double time = 100 * (double)row, product = (double)(row / 7 % 2);
        const double value = 10 + tanh(x[TELLING]) + 0.5 * sin(time / 900) + product + 0.05 * random_normal(&random);
        evidence_results(rows)[row] = verified_result(value, (double)row, time, time + 50, product);
    }
    return rows;
}

static Kernel *tuned_kernel(View view, const Dataset *rows) {
    AUTO(Recipe) recipe = recipe_create(&LAYOUT);
    recipe->kernels[view].gap = 100;
    kernel_tune(&LAYOUT, view, rows, 40, &recipe->kernels[view]);
    return kernel_create(&LAYOUT, &recipe->kernels[view]);
}

TEST(the_likelihoods_gradient_matches_its_differences) {
    AUTO(Dataset) rows = made_up_rows(40, 1);
    evidence_results(rows)[3].time = NAN;
    AUTO(Recipe) recipe = recipe_create(&LAYOUT);
    KernelTuning *tuning = &recipe->kernels[VIEW_SMOOTH];
    tuning->gap = 100;
    tuning->spread = 0.7;
    const size_t count = kernel_coordinate_count(&LAYOUT);
    Random random = random_seeded(1, 1);
    for (size_t i = 0; i < count; i++)
        tuning->coordinates[i] = 0.5 * random_normal(&random);
    AUTO_FREE double *gradient = NEW(double, 2 * count);
    kernel_cost(&LAYOUT, VIEW_SMOOTH, rows, tuning, gradient);
    for (size_t i = 0; i < count; i++) {
        const double step = 1e-5;
        tuning->coordinates[i] += step;
        const double above = kernel_cost(&LAYOUT, VIEW_SMOOTH, rows, tuning, gradient + count);
        tuning->coordinates[i] -= 2 * step;
        const double below = kernel_cost(&LAYOUT, VIEW_SMOOTH, rows, tuning, gradient + count);
        tuning->coordinates[i] += step;
        assert_near(gradient[i], (above - below) / (2 * step), 1e-5);
    }
}

TEST(tuning_finds_the_feature_that_tells_and_the_noise) {
    AUTO(Dataset) rows = made_up_rows(400, 2);
    AUTO_FREE Kernel *kernel = tuned_kernel(VIEW_SHARP, rows);
    for (size_t i = 0; i < WIDTH; i++)
        assert_true(i == TELLING || kernel->weights[i] < 0.02 * kernel->weights[TELLING]);
    const Dataset taught = dataset_slice(rows, 0, 300);
    AUTO(Process) process = process_create(&LAYOUT, VIEW_SHARP, kernel, &taught);
    double squares = 0, scores = 0;
    for (size_t row = 300; row < 400; row++) {
        const Material material = evidence_material(rows, row);
        const Forecast forecast = process_forecast(process, &material, NONE);
        const double miss = forecast.value - evidence_results(rows)[row].value;
        squares += miss * miss / 100;
        scores += pow(miss / forecast.deviation, 2) / 100;
        process_add(process, &material, &evidence_results(rows)[row]);
    }
    assert_between(sqrt(squares), 0.04, 0.12);
    assert_between(scores, 0.6, 1.5);
}

TEST(a_forecast_from_the_first_rows_ignores_the_later_ones) {
    AUTO(Dataset) rows = made_up_rows(150, 3);
    for (View view = 0; view < VIEW_COUNT; view++) {
        AUTO_FREE Kernel *kernel = tuned_kernel(view, rows);
        const Dataset taught = dataset_slice(rows, 0, 100);
        AUTO(Process) process = process_create(&LAYOUT, view, kernel, &taught);
        const Material asked = evidence_material(rows, 100);
        const Forecast then = process_forecast(process, &asked, NONE);
        for (size_t row = 100; row < 150; row++) {
            const Material material = evidence_material(rows, row);
            process_add(process, &material, &evidence_results(rows)[row]);
        }
        assert_int_equal(process_known_at(process, asked.time), 100);
        assert_near(process_forecast(process, &asked, 100).value, then.value, 1e-9);
        assert_true(fabs(process_forecast(process, &asked, NONE).value - then.value) > 1e-4);
    }
}

TEST(a_stream_of_material_gets_the_forecasts_that_each_piece_would) {
    AUTO(Dataset) rows = made_up_rows(200, 4);
    AUTO_FREE Kernel *kernel = tuned_kernel(VIEW_SHARP, rows);
    AUTO(Process) process = process_create(&LAYOUT, VIEW_SHARP, kernel, rows);
    Random random = random_seeded(4, 1);
    double features[WIDTH] = {0};
    Material material = {features, 20000, 0};
    size_t reused = 0;
    for (int tick = 1; tick <= 5000; tick++, material.time += 0.2) {
        features[TELLING] += tick % 500 ? 0.002 * random_normal(&random) : -1;
        material.product = tick % 700 < 350 ? 0 : 7;
        if (tick % 900 == 0)
            process_add(process, &material, &(Verified){.value = 10, .reported = material.time});
        const Forecast followed = process_follow(process, &material),
                       exact = process_forecast(process, &material, NONE);
        assert_near(followed.deviation / exact.deviation, 1, 0.03);
        assert_near(followed.value, exact.value, 0.01 * exact.deviation);
        reused += fabs(followed.deviation / exact.deviation - 1) > 1e-6;
    }
    assert_between(reused, 2500, 5000);
}

TEST(a_processs_slopes_match_its_differences) {
    AUTO(Dataset) rows = made_up_rows(120, 4);
    AUTO_FREE Kernel *kernel = tuned_kernel(VIEW_SHARP, rows);
    AUTO(Process) process = process_create(&LAYOUT, VIEW_SHARP, kernel, rows);
    double x[WIDTH] = {0.1, 0.2, -1, 0.5, 0.3, 1}, slopes[WIDTH];
    const Material material = {x, 5000, 1};
    process_slopes(process, &material, slopes);
    for (size_t i = 0; i < WIDTH; i++) {
        x[i] += 0.01;
        const double above = process_value(process, &material);
        x[i] -= 0.02;
        assert_near(slopes[i], (above - process_value(process, &material)) / 0.02, 2e-3);
        x[i] += 0.01;
    }
    assert_near(slopes[TELLING], 1 - pow(tanh(0.3), 2), 0.15);
}

TEST(the_filler_knows_what_it_can_replace) {
    AUTO(Dataset) rows = made_up_rows(300, 5);
    for (size_t row = 0; row < rows->rows; row += 5)
        rows->x[row * WIDTH + row % WIDTH] = NAN;
    AUTO(Filler) filler = filler_create(rows);
    filler_add_slopes(filler, (const double[WIDTH]){1, 0, 2, 0, 0, 0});
    double filled[WIDTH];
    const double without_twin[WIDTH] = {NAN, 1.5}, without_loner[WIDTH] = {[2] = NAN};
    filler_fill(filler, without_twin, filled);
    assert_near(filled[0], 1.5, 0.15);
    assert_between(filler_added_variance(filler, without_twin), 0.005, 0.1);
    assert_between(filler_lost_share(filler, without_twin, LAYOUT.inputs), 0, 0.02);
    assert_near(filler_added_variance(filler, without_loner), 4, 0.8);
    assert_near(filler_lost_share(filler, without_loner, LAYOUT.inputs), 0.8, 0.08);
}

TEST(strays_are_brought_in_and_holes_are_left) {
    double values[] = {1, 2, 3, NAN, 4, 5, 1e300, 2, 3};
    tame_strays(values, COUNT_OF(values), 1, 1);
    assert_true(values[6] == 8 && values[0] == 1 && isnan(values[3]));
    double mean, gain;
    standardise_columns((const double[]){1, NAN, 3}, 3, 1, &mean, &gain);
    assert_true(mean == 2 && gain == 1);
    assert_true(median_gap_of((const double[]){10, 0, NAN, 10, 30, 20, 100}, 7) == 10);
}

TEST(the_blend_moves_to_the_best_mixture) {
    Blend *blend = blend_create((const double[]){1, 1, 1}, 3);
    Random random = random_seeded(6, 0);
    for (int result = 0; result < 1000; result++) {
        const double voices[] = {random_normal(&random), 2 * random_normal(&random), 9 + random_normal(&random)};
        blend_learn(blend, voices, 0);
    }
    const double *weights = blend_weights(blend);
    assert_near(weights[0] + weights[1] + weights[2], 1, 1e-9);
    assert_near(weights[0], 0.78, 0.08);
    assert_between(weights[2], 0, 0.04);
    blend_destroy(blend);
}

TEST(conformal_intervals_hold_their_share_of_heavy_and_changing_errors) {
    Conformal conformal = {0};
    Random random = random_seeded(7, 0);
    double inside = 0;
    for (int result = 0; result < 4000; result++) {
        const double score = exp(random_normal(&random)) * (result / 500 % 2 ? 3 : 1);
        assert_int_equal(isnan(conformal_reach(&conformal)) != 0, result < CONFORMAL_FEWEST);
        inside += score <= conformal_reach(&conformal);
        conformal_add(&conformal, score);
    }
    assert_near(inside / 4000, 0.9, 0.012);
}

TEST(thinning_keeps_the_newest_and_the_rare) {
    AUTO(Dataset) rows = made_up_rows(600, 8);
    rows->x[20 * WIDTH + 2] = 9;
    for (size_t row = 40; row < 45; row++)
        evidence_results(rows)[row].product = 7;
    AUTO(Dataset) kept = thin_rows(rows, LAYOUT.inputs, 100);
    assert_int_equal(kept->rows, 100);
    size_t rare = 0;
    for (size_t row = 0; row < kept->rows; row++) {
        const Verified *result = &evidence_results(kept)[row];
        rare += result->product == 7 || result->key == 20;
        assert_true(row == 0 || result->key > result[-1].key);
    }
    assert_int_equal(rare, 6);
    assert_true(evidence_results(kept)[25].key == 525);
}

TEST(only_what_is_clearly_worse_is_called_so) {
    Random random = random_seeded(9, 0);
    int equal_refused = 0, worse_refused = 0;
    for (int trial = 0; trial < 400; trial++) {
        double before[20], same[20], worse[20];
        for (size_t i = 0; i < COUNT_OF(before); i++) {
            const double noise = random_normal(&random);
            before[i] = noise + 0.5 * random_normal(&random);
            same[i] = noise + 0.5 * random_normal(&random);
            worse[i] = noise + 3 * random_normal(&random);
        }
        equal_refused += gate_compare(before, same, COUNT_OF(before)).clearly_worse;
        worse_refused += gate_compare(before, worse, COUNT_OF(before)).clearly_worse;
    }
    assert_between(equal_refused, 0, 16);
    assert_between(worse_refused, 380, 400);
}

static double rosenbrock(void *context, const double *point, double *gradient) {
    const double x = point[0], valley = point[1] - x * x;
    ++*(int *)context;
    gradient[0] = 2 * (x - 1) - 400 * x * valley;
    gradient[1] = 200 * valley;
    return x > 1.5 ? INFINITY : (x - 1) * (x - 1) + 100 * valley * valley;
}

TEST(minimize_follows_a_curved_valley_within_its_budget) {
    double point[] = {-1.2, 1};
    int evaluations = 0;
    minimize(rosenbrock, &evaluations, point, 2, 10);
    assert_int_equal(evaluations, 10);
    minimize(rosenbrock, &evaluations, point, 2, 200);
    assert_near(point[0], 1, 0.05);
}

TEST(a_recipe_reads_back_and_a_damaged_one_does_not) {
    AUTO(Recipe) recipe = recipe_create(&LAYOUT);
    recipe->kernels[VIEW_SMOOTH].coordinates[3] = 0.1;
    PUSH(recipe->set_aside, 1234567890123456.0);
    AUTO(json_t) json = recipe_to_json(recipe);
    AUTO(Recipe) read = recipe_from_json(json, &LAYOUT);
    AUTO(json_t) again = recipe_to_json(read);
    assert_true(json_equal(json, again));
    assert_null(recipe_from_json(json, &(Layout){.inputs = 3, .windows = 1}));
    json_array_set_new(json_object_get(json_object_get(json, "sharp"), "coordinates"), 0, json_real(1e9));
    assert_null(recipe_from_json(json, &LAYOUT));
}

RUN_TESTS(CASE(the_likelihoods_gradient_matches_its_differences),
          CASE(tuning_finds_the_feature_that_tells_and_the_noise),
          CASE(a_forecast_from_the_first_rows_ignores_the_later_ones),
          CASE(a_stream_of_material_gets_the_forecasts_that_each_piece_would),
          CASE(a_processs_slopes_match_its_differences), CASE(the_filler_knows_what_it_can_replace),
          CASE(strays_are_brought_in_and_holes_are_left), CASE(the_blend_moves_to_the_best_mixture),
          CASE(conformal_intervals_hold_their_share_of_heavy_and_changing_errors),
          CASE(thinning_keeps_the_newest_and_the_rare), CASE(only_what_is_clearly_worse_is_called_so),
          CASE(minimize_follows_a_curved_valley_within_its_budget),
          CASE(a_recipe_reads_back_and_a_damaged_one_does_not))
