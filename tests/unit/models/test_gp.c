#include "base/random.h"
#include "models/gp/gp.h"
#include "models/lbfgs.h"
#include "models/linear_algebra.h"
#include "tests/support/made_up_rows.h"

#include "tests/support/testing.h"

/* With MANY inputs, distances are taken over principal components. */
enum { INPUTS = 3, WIDTH = 2 * INPUTS, MANY = 60 };

static GpCovariance *tuned(GpView view, const TrainingRows *rows) {
    AUTO_FREE GpParameters *parameters = gp_parameters_create(&rows->layout);
    gp_tune(view, rows, false, parameters);
    return gp_covariance(parameters);
}

static GpPrediction predict_row(Gp *gp, const TrainingRows *rows, size_t row) {
    const ModelQuery query = row_query(rows, row);
    return gp_predict(gp, &query, NEVER, DEVIATION_EXACT);
}

/* The covariances are floats, so the step is long and the match is to 1 part in 500 of the usual slope. */
TEST(the_likelihoods_gradient_matches_its_differences) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 70, 1);
    rows->observations[3].time = NO_TIME;
    AUTO_FREE GpParameters *parameters = gp_parameters_create(&rows->layout);
    parameters->gap = 100;
    parameters->spread = 0.7;
    const size_t count = parameters->count;
    Random random = random_seeded(1, 1);
    for (size_t i = 0; i < count; i++)
        parameters->coordinates[i] = (float)(0.5 * random_normal(&random));
    AUTO_FREE float *gradient = NEW(float, 2 * count);
    for (size_t set = 0; kernels_supported(set); set++) {
        kernels_use(kernels_supported(set));
        gp_cost(GP_SMOOTH, rows, parameters, gradient);
        for (size_t i = 0; i < count; i++) {
            const float step = 1.0F / 64, centre = parameters->coordinates[i];
            parameters->coordinates[i] = centre + step;
            const double above = gp_cost(GP_SMOOTH, rows, parameters, gradient + count);
            parameters->coordinates[i] = centre - step;
            const double below = gp_cost(GP_SMOOTH, rows, parameters, gradient + count);
            parameters->coordinates[i] = centre;
            assert_near(gradient[i], (above - below) / (2 * step), 5e-3);
        }
    }
}

/* The equations of gp.h, in double, for 101 rows over the first 10,000 s. */
static double textbook_covariance(const GpCovariance *covariance, const GpScaler *scaler, ModelQuery a, ModelQuery b) {
    double x[WIDTH], z[WIDTH], dot = 0, distance = 0;
    gp_scale_features(scaler, &a, NULL, WIDTH, x);
    gp_scale_features(scaler, &b, NULL, WIDTH, z);
    for (size_t i = 0; i < WIDTH; i++) {
        dot += covariance->relevances[i] * x[i] * z[i];
        distance += covariance->relevances[i] * pow(x[i] - z[i], 2);
    }
    const double *s = covariance->scales, age = fabs(duration_seconds(a.time - b.time));
    return 1 + s[GP_LINEAR] * dot + s[GP_CURVE] / (1 + s[GP_CURVE_RATE] * distance) +
           s[GP_DRIFT] * (1 + age / s[GP_DRIFT_TIME]) * exp(-age / s[GP_DRIFT_TIME]) +
           s[GP_LOCAL] * exp(-age / s[GP_LOCAL_TIME]) / (1 + s[GP_LOCAL_RATE] * distance) +
           s[GP_OFFSET] * (a.product == b.product) +
           covariance->walk * 101 * duration_seconds(MIN(a.time, b.time)) / 10000;
}

TEST(it_gives_what_its_equations_give) {
    enum { COUNT = 101 };
    AUTO(TrainingRows) all = made_up_rows(INPUTS, COUNT + 1, 2);
    const TrainingRows rows = training_rows_slice(all, 0, COUNT);
    AUTO_FREE GpParameters *parameters = gp_parameters_create(&rows.layout);
    parameters->gap = 100;
    AUTO_FREE GpCovariance *covariance = gp_covariance(parameters);
    AUTO(GpScaler) scaler = gp_scaler_create(GP_SMOOTH, &rows);
    AUTO_FREE double *matrix = NEW(double, ((COUNT + 1) * (COUNT + 1)));
    double targets[COUNT];
    for (size_t a = 0; a <= COUNT; a++)
        for (size_t b = 0; b <= a; b++)
            matrix[a * (COUNT + 1) + b] =
                textbook_covariance(covariance, scaler, row_query(all, a), row_query(all, b)) +
                (a == b) * (covariance->scales[GP_NOISE] + GP_NOISE_FLOOR);
    for (size_t a = 0; a < COUNT; a++)
        targets[a] = gp_scale_target(scaler, rows.observations[a].value);
    assert_true(cholesky_factor(matrix, COUNT + 1, COUNT + 1));
    cholesky_forward(matrix, COUNT, COUNT + 1, targets);
    const double *last = matrix + (size_t)COUNT * (COUNT + 1);
    for (size_t set = 0; kernels_supported(set); set++) {
        kernels_use(kernels_supported(set));
        AUTO(Gp) gp = gp_create(GP_SMOOTH, covariance, &rows);
        const GpPrediction prediction = predict_row(gp, all, COUNT);
        assert_near(prediction.value, scaler->target_mean + scaler->target_deviation * vector_dot(last, targets, COUNT),
                    1e-4);
        assert_near(prediction.deviation, scaler->target_deviation * last[COUNT], 1e-4);
    }
}

TEST(tuning_finds_the_feature_that_tells_and_the_noise) {
    static const size_t sizes[] = {INPUTS, MANY};
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        AUTO(TrainingRows) rows = made_up_rows(sizes[size], 400, 2);
        AUTO_FREE GpCovariance *covariance = tuned(GP_SHARP, rows);
        for (size_t i = 0; i < 2 * sizes[size]; i++)
            assert_true(i == TELLING || covariance->relevances[i] < 0.02 * covariance->relevances[TELLING]);
        const TrainingRows first = training_rows_slice(rows, 0, 300);
        AUTO(Gp) gp = gp_create(GP_SHARP, covariance, &first);
        double squares = 0, scores = 0;
        for (size_t row = 300; row < 400; row++) {
            const GpPrediction prediction = predict_row(gp, rows, row);
            const double miss = prediction.value - rows->observations[row].value;
            squares += miss * miss / 100;
            scores += pow(miss / prediction.deviation, 2) / 100;
            gp_observe(gp, row_features(rows, row), &rows->observations[row]);
        }
        assert_between(sqrt(squares), 0.04, 0.12);
        assert_between(scores, 0.6, 1.5);
    }
}

TEST(a_prediction_from_the_first_rows_ignores_the_later_ones) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 150, 3);
    for (GpView view = GP_SHARP; view <= GP_SMOOTH; view++) {
        AUTO_FREE GpCovariance *covariance = tuned(view, rows);
        const TrainingRows first = training_rows_slice(rows, 0, 100);
        AUTO(Gp) gp = gp_create(view, covariance, &first);
        const ModelQuery asked = row_query(rows, 100);
        const GpPrediction then = predict_row(gp, rows, 100);
        for (size_t row = 100; row < 150; row++)
            gp_observe(gp, row_features(rows, row), &rows->observations[row]);
        assert_near(gp_predict(gp, &asked, asked.time, DEVIATION_EXACT).value, then.value, 1e-9);
        assert_true(fabs(predict_row(gp, rows, 100).value - then.value) > 1e-4);
    }
}

TEST(a_stream_of_queries_gets_the_predictions_that_each_would) {
    AUTO(TrainingRows) rows = made_up_rows(INPUTS, 200, 4);
    AUTO_FREE GpCovariance *covariance = tuned(GP_SHARP, rows);
    AUTO(Gp) gp = gp_create(GP_SHARP, covariance, rows);
    Random random = random_seeded(4, 1);
    double features[WIDTH] = {0};
    ModelQuery query = {features, 20000 * SECOND, 1};
    size_t reused = 0;
    for (int tick = 1; tick <= 5000; tick++, query.time += SECOND / 5) {
        features[TELLING] += tick % 500 ? 0.002 * random_normal(&random) : -1;
        query.product = tick % 700 < 350 ? 1 : 7;
        if (tick % 900 == 0)
            gp_observe(
                gp, features,
                &(Observation){.time = query.time, .reported = query.time, .product = query.product, .value = 10});
        const GpPrediction recent = gp_predict(gp, &query, NEVER, DEVIATION_RECENT);
        const GpPrediction exact = gp_predict(gp, &query, NEVER, DEVIATION_EXACT);
        assert_near(recent.deviation / exact.deviation, 1, 0.03);
        assert_near(recent.value, exact.value, 0.01 * exact.deviation);
        reused += fabs(recent.deviation / exact.deviation - 1) > 1e-6;
    }
    assert_between(reused, 2500, 5000);
}

/* How far a result that is 0.1 over its prediction moves that. */
static double pull_of(const GpCovariance *covariance, const TrainingRows *rows, double specimens) {
    const TrainingRows earlier = training_rows_slice(rows, 0, rows->count - 1);
    AUTO(Gp) gp = gp_create(GP_SMOOTH, covariance, &earlier);
    const double before = predict_row(gp, rows, earlier.count).value;
    Observation last = rows->observations[earlier.count];
    last.value = before + 0.1;
    last.specimens = specimens;
    gp_observe(gp, row_features(rows, earlier.count), &last);
    return predict_row(gp, rows, earlier.count).value - before;
}

TEST(a_result_of_fewer_specimens_pulls_less) {
    AUTO(TrainingRows) rows = made_up_rows(3, 100, 1);
    AUTO_FREE GpCovariance *covariance = tuned(GP_SMOOTH, rows);
    const double usual = pull_of(covariance, rows, 0);
    assert_near(pull_of(covariance, rows, 2), usual, 0);
    for (size_t row = 0; row < rows->count; row++)
        rows->observations[row].specimens = 8;
    assert_near(pull_of(covariance, rows, 8), usual, 1e-9);
    assert_near(pull_of(covariance, rows, 0), usual, 1e-9);
    assert_between(pull_of(covariance, rows, 2), 0.4 * usual, 0.9 * usual);
    assert_between(pull_of(covariance, rows, 16), usual, 0.1);
}

TEST(its_slopes_match_its_differences) {
    static const size_t sizes[] = {INPUTS, MANY};
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        AUTO(TrainingRows) rows = made_up_rows(sizes[size], 120, 4);
        AUTO_FREE GpCovariance *covariance = tuned(GP_SHARP, rows);
        AUTO(Gp) gp = gp_create(GP_SHARP, covariance, rows);
        double x[2 * MANY] = {0.1, 0.2, -1, 0.5, 0.3, 1}, slopes[2 * MANY];
        const ModelQuery query = {x, 5000 * SECOND, 2};
        gp_slopes(gp, &query, slopes);
        for (size_t i = 0; i < 2 * sizes[size]; i++) {
            x[i] += 0.01;
            const double above = gp_predict(gp, &query, NEVER, DEVIATION_NONE).value;
            x[i] -= 0.02;
            assert_near(slopes[i], (above - gp_predict(gp, &query, NEVER, DEVIATION_NONE).value) / 0.02, 2e-3);
            x[i] += 0.01;
        }
        assert_near(slopes[TELLING], 1 - pow(tanh(0.3), 2), 0.15);
    }
}

static double rosenbrock(void *evaluations, const float *point, float *gradient) {
    const double x = point[0], valley = point[1] - x * x;
    ++*(int *)evaluations;
    gradient[0] = (float)(2 * (x - 1) - 400 * x * valley);
    gradient[1] = (float)(200 * valley);
    return x > 1.5 ? INFINITY : (x - 1) * (x - 1) + 100 * valley * valley;
}

TEST(lbfgs_follows_a_curved_valley_within_its_budget) {
    int evaluations = 0;
    AUTO(Lbfgs) search = lbfgs_create(&(LbfgsRules){20, 3, 1e-6, 0}, 2, rosenbrock, &evaluations);
    lbfgs_start(search, (float[]){-1.2F, 1});
    for (size_t left = 9; lbfgs_step(search, &left);)
        assert_int_equal(evaluations, 10 - left);
    assert_int_equal(evaluations, 10);
    for (size_t left = 200; lbfgs_step(search, &left);)
        assert_between(lbfgs_value(search), 0, 24.2);
    assert_near(lbfgs_point(search)[0], 1, 0.05);
}

RUN_TESTS(CASE(the_likelihoods_gradient_matches_its_differences), CASE(it_gives_what_its_equations_give),
          CASE(tuning_finds_the_feature_that_tells_and_the_noise),
          CASE(a_prediction_from_the_first_rows_ignores_the_later_ones),
          CASE(a_stream_of_queries_gets_the_predictions_that_each_would), CASE(a_result_of_fewer_specimens_pulls_less),
          CASE(its_slopes_match_its_differences), CASE(lbfgs_follows_a_curved_valley_within_its_budget))
