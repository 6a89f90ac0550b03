#include "models/learners/backpropagation.h"

#include <math.h>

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

typedef struct {
    float *weights, *gradient;
    double loss;
} Position;

struct NetworkTrainer {
    NetworkShape shape;
    size_t size; /* of the weights, padded */
    float *vectors, *scratch;
    float *decay; /* for each weight; thresholds have none */
    float *direction;
    Position here, trial;
    LbfgsMemory memory;
};

static bool is_threshold(NetworkShape shape, size_t weight) {
    const size_t first_layer = shape.hidden * (shape.inputs + 1);
    return weight < first_layer ? weight % (shape.inputs + 1) == shape.inputs
                                : (weight - first_layer) % (shape.hidden + 1) == shape.hidden;
}

NetworkTrainer *network_trainer_create(NetworkShape shape, double decay) {
    const size_t size = padded(network_weight_count(shape));
    float *vectors = floats_zeroed((6 + 2 * LBFGS_MEMORY) * size);
    NetworkTrainer *trainer = NEW(NetworkTrainer, 1);
    *trainer = (NetworkTrainer){
        .shape = shape,
        .size = size,
        .vectors = vectors,
        .scratch = floats_unset((shape.hidden + shape.outputs + 1) * NETWORK_CHUNK),
        .decay = vectors,
        .direction = vectors + size,
        .here = {vectors + 2 * size, vectors + 3 * size, 0},
        .trial = {vectors + 4 * size, vectors + 5 * size, 0},
        .memory = {.size = size, .steps = vectors + 6 * size, .changes = vectors + (6 + LBFGS_MEMORY) * size}};
    for (size_t weight = 0; weight < network_weight_count(shape); weight++)
        trainer->decay[weight] = is_threshold(shape, weight) ? 0 : (float)decay;
    return trainer;
}

void network_trainer_destroy(NetworkTrainer *trainer) {
    if (!trainer)
        return;
    free(trainer->vectors);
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

static void run_epoch(NetworkTrainer *trainer, const Batch *batch, Position *position) {
    position->loss = kernels()->network_error(trainer->shape, position->weights, &batch->x, &batch->y, trainer->scratch,
                                              position->gradient);
    position->loss += kernels()->add_decay(position->weights, trainer->decay, position->gradient, trainer->size);
}

/* One L-BFGS step, shortened until the loss falls enough. False when none does, or the epochs run out. */
static bool step_down(NetworkTrainer *trainer, const Batch *batch, size_t *epochs_left) {
    Position *here = &trainer->here, *trial = &trainer->trial;
    const double slope = kernels()->lbfgs_direction(&trainer->memory, here->gradient, trainer->direction);
    for (double length = 1; slope * length<-1e-7 * here->loss && * epochs_left> 0;) {
        memcpy(trial->weights, here->weights, trainer->size * sizeof(float));
        kernels()->add_scaled_floats(trial->weights, (float)length, trainer->direction, trainer->size);
        run_epoch(trainer, batch, trial);
        --*epochs_left;
        const double change = trial->loss - here->loss;
        if (change <= 1e-4 * length * slope) {
            kernels()->lbfgs_remember(&trainer->memory, here->weights, trial->weights, here->gradient, trial->gradient);
            const Position left = *here;
            *here = *trial;
            *trial = left;
            return true;
        }
        const double parabola_bottom = -slope * length / (2 * (change - slope * length));
        length *= fmin(fmax(parabola_bottom, 0.1), 0.5);
    }
    return false;
}

size_t network_train(NetworkTrainer *trainer, float *weights, const Batch *training, const Batch *validation,
                     size_t epochs, size_t patience) {
    const size_t bytes = network_weight_count(trainer->shape) * sizeof(float);
    memcpy(trainer->here.weights, weights, bytes);
    trainer->memory.count = 0;
    run_epoch(trainer, training, &trainer->here);
    size_t left = epochs - 1, left_at_best = left;
    double least = INFINITY;
    while (step_down(trainer, training, &left)) {
        const double error =
            validation ? network_mean_error(trainer, trainer->here.weights, validation) : trainer->here.loss;
        if (error < least) {
            least = error;
            left_at_best = left;
            memcpy(weights, trainer->here.weights, bytes);
        } else if (validation && left_at_best - left >= patience)
            break;
    }
    return epochs - left;
}
