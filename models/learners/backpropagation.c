#include "models/learners/backpropagation.h"

#include <math.h>

#include "models/lbfgs.h"

/* Training magnifies the smallest difference. On a coarse grid, the rounding left by a change of units makes none; the
 * odd threshold keeps round numbers away from the edges. */
static float snapped(float value) {
    return (float)((double)(int64_t)(value * 0x1p14 + (value < 0 ? -0.4871 : 0.5129)) * 0x1p-14);
}

static void gather(const FloatColumns *from, const size_t *rows, const FloatColumns *to) {
    for (size_t k = 0; k < from->count; k++)
        for (size_t i = 0; i < to->rows; i++)
            column_at(to, k)[i] = snapped(column_at(from, k)[rows[i]]);
}

Batch *network_batch_create(const Problem *problem, const size_t *rows, size_t count) {
    Batch *batch = NEW(Batch, 1);
    *batch = (Batch){float_columns_create(count, problem->x.count + 1), float_columns_create(count, problem->y.count)};
    gather(&problem->x, rows, &batch->x);
    gather(&problem->y, rows, &batch->y);
    for (size_t i = 0; i < count; i++)
        column_at(&batch->x, problem->x.count)[i] = 1;
    return batch;
}

void network_batch_destroy(Batch *batch) {
    if (!batch)
        return;
    free(batch->x.values);
    free(batch->y.values);
    free(batch);
}

struct NetworkTrainer {
    NetworkShape shape;
    size_t size; /* of the weights, padded */
    float *scratch;
    float *decay; /* for each weight; thresholds have none */
    Lbfgs *search;
    const Batch *training;
};

static bool is_threshold(NetworkShape shape, size_t weight) {
    const size_t first_layer = shape.hidden * (shape.inputs + 1);
    return weight < first_layer ? weight % (shape.inputs + 1) == shape.inputs
                                : (weight - first_layer) % (shape.hidden + 1) == shape.hidden;
}

/* One epoch. */
static double training_loss(void *context, const float *weights, float *gradient) {
    const NetworkTrainer *trainer = context;
    const Batch *batch = trainer->training;
    const double error =
        kernels()->network_error(trainer->shape, weights, &batch->x, &batch->y, trainer->scratch, gradient);
    return error + kernels()->add_decay(weights, trainer->decay, gradient, trainer->size);
}

NetworkTrainer *network_trainer_create(NetworkShape shape, double decay) {
    static const LbfgsRules rules = {.memory = 6, .longest_step = INFINITY, .least_relative_gain = 1e-7};
    const size_t size = padded(network_weight_count(shape));
    NetworkTrainer *trainer = NEW(NetworkTrainer, 1);
    *trainer = (NetworkTrainer){.shape = shape,
                                .size = size,
                                .scratch = floats_unset((shape.hidden + shape.outputs + 1) * NETWORK_CHUNK),
                                .decay = floats_zeroed(size),
                                .search = lbfgs_create(&rules, network_weight_count(shape), training_loss, trainer)};
    for (size_t weight = 0; weight < network_weight_count(shape); weight++)
        trainer->decay[weight] = is_threshold(shape, weight) ? 0 : (float)decay;
    return trainer;
}

void network_trainer_destroy(NetworkTrainer *trainer) {
    if (!trainer)
        return;
    lbfgs_destroy(trainer->search);
    free(trainer->decay);
    free(trainer->scratch);
    free(trainer);
}

/* Glorot's range, which starts the neurons off their flat ends. */
void network_randomize(NetworkShape shape, Random *random, float *weights) {
    const size_t first_layer = shape.hidden * (shape.inputs + 1);
    const double inner = sqrt(6 / (double)(shape.inputs + shape.hidden));
    const double outer = 0.5 * sqrt(6 / (double)(shape.hidden + shape.outputs));
    for (size_t weight = 0; weight < network_weight_count(shape); weight++)
        weights[weight] = (float)(random_between(random, -1, 1) * (weight < first_layer ? inner : outer));
}

double network_mean_error(NetworkTrainer *trainer, const float *weights, const Batch *batch) {
    const double half = kernels()->network_error(trainer->shape, weights, &batch->x, &batch->y, trainer->scratch, NULL);
    return 2 * half / (double)(batch->y.rows * batch->y.count);
}

size_t network_train(NetworkTrainer *trainer, float *weights, const Batch *training, const Batch *validation,
                     size_t epochs, size_t patience) {
    const size_t bytes = network_weight_count(trainer->shape) * sizeof(float);
    trainer->training = training;
    lbfgs_start(trainer->search, weights);
    size_t left = epochs - 1, left_at_best = left;
    double least = INFINITY;
    while (lbfgs_step(trainer->search, &left)) {
        const float *reached = lbfgs_point(trainer->search);
        const double error =
            validation ? network_mean_error(trainer, reached, validation) : lbfgs_value(trainer->search);
        if (error < least) {
            least = error;
            left_at_best = left;
            memcpy(weights, reached, bytes);
        } else if (validation && left_at_best - left >= patience)
            break;
    }
    return epochs - left;
}
