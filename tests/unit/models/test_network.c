#include "models/learners/backpropagation.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/regression.h"

#include "tests/support/testing.h"

static Batch *random_batch(NetworkShape shape, size_t rows, Random *random) {
    Batch *batch = NEW(Batch, 1);
    *batch = (Batch){float_columns_create(rows, shape.inputs + 1), float_columns_create(rows, shape.outputs)};
    for (size_t row = 0; row < rows; row++) {
        for (size_t k = 0; k <= shape.inputs; k++)
            column_at(&batch->x, k)[row] = k == shape.inputs ? 1 : (float)random_normal(random);
        for (size_t k = 0; k < shape.outputs; k++)
            column_at(&batch->y, k)[row] = (float)random_normal(random);
    }
    return batch;
}

/* The textbook network, in double and with the C library's tanh. */
static double plain_error(NetworkShape shape, const double *weights, const Batch *batch) {
    double total = 0;
    for (size_t row = 0; row < batch->x.rows; row++) {
        double hidden[MAX_HIDDEN + 1] = {0};
        const double *weight = weights;
        for (size_t n = 0; n < shape.hidden; n++) {
            for (size_t k = 0; k <= shape.inputs; k++)
                hidden[n] += *weight++ * column_at(&batch->x, k)[row];
            hidden[n] = tanh(hidden[n]);
        }
        hidden[shape.hidden] = 1;
        for (size_t output = 0; output < shape.outputs; output++) {
            double miss = -column_at(&batch->y, output)[row];
            for (size_t n = 0; n <= shape.hidden; n++)
                miss += *weight++ * hidden[n];
            total += miss * miss / 2;
        }
    }
    return total;
}

static void check_gradient(NetworkShape shape, size_t rows) {
    Random random = random_seeded(rows, 0);
    const size_t count = network_weight_count(shape);
    AUTO(Batch) batch = random_batch(shape, rows, &random);
    AUTO_FREE float *weights = floats_zeroed(count), *gradient = floats_zeroed(count);
    AUTO_FREE float *scratch = floats_unset((shape.hidden + shape.outputs + 1) * NETWORK_CHUNK);
    AUTO_FREE double *exact = NEW(double, count), *slopes = NEW(double, count);
    network_randomize(shape, &random, weights);
    for (size_t i = 0; i < count; i++)
        exact[i] = weights[i];
    const double here = plain_error(shape, exact, batch);
    for (size_t i = 0; i < count; i++) {
        exact[i] += 1e-7;
        slopes[i] = (plain_error(shape, exact, batch) - here) / 1e-7;
        exact[i] = weights[i];
    }
    FOR_EACH_INSTRUCTION_SET {
        assert_near(kernels()->network_error(shape, weights, &batch->x, &batch->y, scratch, gradient) / here, 1, 3e-4);
        for (size_t i = 0; i < count; i++)
            assert_near(gradient[i], slopes[i], 3e-4 * (double)rows);
    }
}

TEST(gradients_match_finite_differences) {
    check_gradient((NetworkShape){1, 1, 1}, 3);
    check_gradient((NetworkShape){4, 4, 6}, 113);
    check_gradient((NetworkShape){6, 8, 1}, 64);
    check_gradient((NetworkShape){9, 7, 2}, NETWORK_CHUNK + 50);
}

TEST(timely_termination_stops_early_and_keeps_the_best_state) {
    const NetworkShape shape = {5, 12, 1};
    Random random = random_seeded(1, 0);
    AUTO(Batch) noise = random_batch(shape, 60, &random);
    AUTO(Batch) other_noise = random_batch(shape, 200, &random);
    AUTO(NetworkTrainer) trainer = network_trainer_create(shape, 0);
    float watched[85], unwatched[85];
    network_randomize(shape, &random, watched);
    memcpy(unwatched, watched, sizeof watched);
    assert_between(network_train(trainer, watched, noise, other_noise, 500, 20), 20, 40);
    assert_between(network_train(trainer, unwatched, noise, NULL, 500, 0), 100, 500);
    assert_between(network_mean_error(trainer, unwatched, noise), 0, 0.01);
    assert_between(network_mean_error(trainer, watched, other_noise), 0.7, 1.4);
    assert_between(network_mean_error(trainer, unwatched, other_noise), 3, INFINITY);
}

static double unseen_r2(const Dataset *rows, size_t known, const TrainSettings *settings, size_t output) {
    const Dataset training = dataset_slice(rows, 0, known), rest = dataset_slice(rows, known, rows->rows - known);
    AUTO(Model) model = NULL;
    assert_ok(fit_model(&training, settings, &(Tuning){METHOD_NN, .hidden = 6, .decay = 0.003}, &model, &error));
    AUTO_FREE double *predictions = NEW(double, (rest.rows * rest.outputs));
    model_predict_rows(model, rest.x, rest.rows, predictions);
    return scores_of(rest.y + output, predictions + output, rest.rows, rest.outputs).r2;
}

TEST(one_network_learns_several_outputs) {
    AUTO(Dataset) source = friedman_rows(500, 5, 0.3, 1);
    AUTO(Dataset) rows = dataset_create(500, 5, NULL, 2, NULL);
    memcpy(rows->x, source->x, rows->rows * rows->inputs * sizeof(double));
    for (size_t row = 0; row < rows->rows; row++) {
        rows->y[2 * row] = source->y[row];
        rows->y[2 * row + 1] = 900 - 500 * rows->x[5 * row] * rows->x[5 * row + 3];
    }
    const TrainSettings settings = plain_settings(METHOD_NN);
    FOR_EACH_INSTRUCTION_SET {
        assert_between(unseen_r2(rows, 300, &settings, 0), 0.93, 1);
        assert_between(unseen_r2(rows, 300, &settings, 1), 0.93, 1);
    }
}

TEST(each_evolution_beats_an_unselected_network_that_has_few_epochs) {
    AUTO(Dataset) rows = friedman_rows(700, 5, 0.3, 2);
    TrainSettings settings = plain_settings(METHOD_NN);
    settings.networks = 1;
    settings.epochs = 40;
    settings.generations = 4;
    double r2[EVOLVE_BOTH + 1] = {0};
    for (settings.evolve = EVOLVE_OFF; settings.evolve <= EVOLVE_BOTH; settings.evolve++)
        for (settings.seed = 1; settings.seed <= 4; settings.seed++)
            r2[settings.evolve] += unseen_r2(rows, 300, &settings, 0) / 4;
    for (Evolve evolve = EVOLVE_WEIGHTS; evolve <= EVOLVE_BOTH; evolve++)
        assert_between(r2[evolve], r2[EVOLVE_OFF], 1);
}

TEST(evolution_cannot_breed_a_good_score_out_of_noise) {
    AUTO(Dataset) rows = friedman_rows(100, 4, 1e4, 1);
    TrainSettings settings = plain_settings(METHOD_NN);
    settings.evolve = EVOLVE_SPLIT;
    settings.epochs = 50;
    AUTO_FREE double *predictions = NEW(double, rows->rows);
    Tuning tuning = {METHOD_NN, .hidden = 4};
    assert_ok(train_set_tuning(&settings, &tuning, &error));
    assert_ok(tune_model(rows, &settings, &tuning, predictions, &error));
    assert_between(scores_of(rows->y, predictions, rows->rows, 1).r2, -INFINITY, 0.05);
}

RUN_TESTS(CASE(gradients_match_finite_differences), CASE(timely_termination_stops_early_and_keeps_the_best_state),
          CASE(one_network_learns_several_outputs),
          CASE(each_evolution_beats_an_unselected_network_that_has_few_epochs),
          CASE(evolution_cannot_breed_a_good_score_out_of_noise))
