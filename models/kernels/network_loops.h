/* The network's forward and backward passes, vectorised across rows, and the arithmetic of L-BFGS. */
#pragma once

#include <string.h>

#include "models/kernels/matrix_loops.h"
#include "models/tuning.h"

/* tanh to within 1e-4: the minimax ratio of this degree that reaches 1 at the clamp. Saved models depend on it. */
TEMPLATE Floats activation(Floats x) {
    x = clamped(x, 5);
    const Floats s = x * x;
    return x * (1409.679F + s * (146.58079F + s)) / (1409.679F + s * (616.47018F + s * 18.679599F));
}

enum { TILE_NEURONS = 4, TILE_WIDTH = 2 * REGISTER_SCALE };

/* A layer's neurons either store their activations, or add their plain sums to what is there. */
typedef enum { ACTIVATE, ADD } LayerKind;

TEMPLATE void layer_tile(LayerKind kind, const float *weights, size_t neurons, FloatColumns from, size_t first,
                         size_t vectors, float *to, size_t to_stride) {
    const size_t width = from.count + 1;
    Floats sums[TILE_NEURONS][TILE_WIDTH];
    UNROLLED(n, neurons) {
        UNROLLED(v, vectors) {
            sums[n][v] = all_floats(weights[n * width + from.count]);
        }
    }
    const float *column = from.values + first;
    for (size_t k = 0; k < from.count; k++, column += from.stride) {
        UNROLLED(n, neurons) {
            UNROLLED(v, vectors) {
                sums[n][v] += weights[n * width + k] * FLOATS(column + v * LANES);
            }
        }
    }
    UNROLLED(n, neurons) {
        UNROLLED(v, vectors) {
            Floats *result = &FLOATS(to + n * to_stride + first + v * LANES);
            if (kind == ACTIVATE)
                *result = activation(sums[n][v]);
            else
                *result += sums[n][v];
        }
    }
}

TEMPLATE void layer_band(LayerKind kind, const float *weights, size_t neurons, FloatColumns from, float *to,
                         size_t to_stride) {
    size_t row = 0;
    for (; row + TILE_WIDTH * LANES <= from.rows; row += TILE_WIDTH * LANES)
        layer_tile(kind, weights, neurons, from, row, TILE_WIDTH, to, to_stride);
    for (; row + 2 * LANES <= from.rows; row += 2 * LANES)
        layer_tile(kind, weights, neurons, from, row, 2, to, to_stride);
    if (row < from.rows)
        layer_tile(kind, weights, neurons, from, row, 1, to, to_stride);
}

TEMPLATE void layer(LayerKind kind, const float *weights, FloatColumns from, FloatColumns to) {
    size_t n = 0;
    for (; n + TILE_NEURONS <= to.count; n += TILE_NEURONS)
        layer_band(kind, weights + n * (from.count + 1), TILE_NEURONS, from, column_at(&to, n), to.stride);
    for (; n < to.count; n++)
        layer_band(kind, weights + n * (from.count + 1), 1, from, column_at(&to, n), to.stride);
}

static void forward(const float *weights, const FloatColumns *inputs, const FloatColumns *hidden,
                    const FloatColumns *outputs) {
    layer(ACTIVATE, weights, *inputs, *hidden);
    layer(ADD, weights + hidden->count * (inputs->count + 1), *hidden, *outputs);
}

static void network_add(NetworkShape shape, const float *weights, const FloatColumns *inputs,
                        const FloatColumns *outputs) {
    enum { ROWS = 64 };
    _Alignas(VECTOR_BYTES) float activations[MAX_HIDDEN * ROWS];
    for (size_t first = 0; first < inputs->rows; first += ROWS) {
        const size_t rows = MIN(padded(inputs->rows - first), ROWS);
        forward(weights, &(FloatColumns){inputs->values + first, rows, shape.inputs, inputs->stride},
                &(FloatColumns){activations, rows, shape.hidden, ROWS},
                &(FloatColumns){outputs->values + first, rows, shape.outputs, outputs->stride});
    }
}

TEMPLATE void gradient_tile(const float *errors, size_t neurons, FloatColumns from, size_t first, size_t columns,
                            float *gradient) {
    Floats sums[TILE_NEURONS][TILE_WIDTH] = {{{0}}};
    for (size_t row = 0; row < from.rows; row += LANES) {
        UNROLLED(n, neurons) {
            UNROLLED(k, columns) {
                sums[n][k] += FLOATS(errors + n * NETWORK_CHUNK + row) * FLOATS(column_at(&from, first + k) + row);
            }
        }
    }
    UNROLLED(n, neurons) {
        UNROLLED(k, columns) {
            gradient[n * from.count + first + k] += sum_of_lanes(sums[n][k]);
        }
    }
}

TEMPLATE void gradient_band(const float *errors, size_t neurons, FloatColumns from, float *gradient) {
    size_t k = 0;
    for (; k + TILE_WIDTH <= from.count; k += TILE_WIDTH)
        gradient_tile(errors, neurons, from, k, TILE_WIDTH, gradient);
    for (; k + 2 <= from.count; k += 2)
        gradient_tile(errors, neurons, from, k, 2, gradient);
    if (k < from.count)
        gradient_tile(errors, neurons, from, k, 1, gradient);
}

/* `from` includes the column of ones that stands for the thresholds. */
static void add_layer_gradient(const FloatColumns *errors, const FloatColumns *from, float *gradient) {
    size_t n = 0;
    for (; n + TILE_NEURONS <= errors->count; n += TILE_NEURONS)
        gradient_band(column_at(errors, n), TILE_NEURONS, *from, gradient + n * from->count);
    for (; n < errors->count; n++)
        gradient_band(column_at(errors, n), 1, *from, gradient + n * from->count);
}

/* Replaces each hidden neuron's activation by its share of the errors. */
TEMPLATE void propagate_back(const float *output_weights, FloatColumns errors, size_t outputs, FloatColumns hidden) {
    for (size_t n = 0; n < hidden.count; n++) {
        const float first_weight = output_weights[n];
        for (size_t row = 0; row < hidden.rows; row += LANES) {
            Floats share = first_weight * FLOATS(errors.values + row);
            for (size_t o = 1; o < outputs; o++)
                share += output_weights[o * (hidden.count + 1) + n] * FLOATS(column_at(&errors, o) + row);
            Floats *value = &FLOATS(column_at(&hidden, n) + row);
            *value = share * (1 - *value * *value);
        }
    }
}

static void backward(const float *weights, FloatColumns inputs, FloatColumns hidden, FloatColumns errors,
                     float *gradient) {
    const size_t first_output_weight = hidden.count * (inputs.count + 1);
    FloatColumns hidden_and_ones = hidden;
    hidden_and_ones.count++;
    add_layer_gradient(&errors, &hidden_and_ones, gradient + first_output_weight);
    if (errors.count == 1)
        propagate_back(weights + first_output_weight, errors, 1, hidden);
    else
        propagate_back(weights + first_output_weight, errors, errors.count, hidden);
    inputs.count++;
    add_layer_gradient(&hidden, &inputs, gradient);
}

static double network_error(NetworkShape shape, const float *weights, const FloatColumns *inputs,
                            const FloatColumns *targets, float *scratch, float *gradient) {
    double total = 0;
    if (gradient)
        memset(gradient, 0, network_weight_count(shape) * sizeof(float));
    for (size_t first = 0; first < inputs->rows; first += NETWORK_CHUNK) {
        const size_t rows = MIN(padded(inputs->rows - first), NETWORK_CHUNK);
        const FloatColumns chunk = {inputs->values + first, rows, shape.inputs, inputs->stride};
        const FloatColumns hidden = {scratch, rows, shape.hidden, NETWORK_CHUNK};
        const FloatColumns errors = {column_at(&hidden, shape.hidden + 1), rows, shape.outputs, NETWORK_CHUNK};
        const float *present = column_at(&chunk, shape.inputs);
        for (size_t o = 0; o < shape.outputs; o++) {
            const float *target = column_at(targets, o) + first;
            for (size_t row = 0; row < rows; row += LANES)
                FLOATS(column_at(&errors, o) + row) = -FLOATS(target + row);
        }
        forward(weights, &chunk, &hidden, &errors);
        Floats squares = {0};
        for (size_t o = 0; o < shape.outputs; o++)
            for (size_t row = 0; row < rows; row += LANES) {
                const Floats error = FLOATS(column_at(&errors, o) + row) *= FLOATS(present + row);
                FLOATS(column_at(&hidden, shape.hidden) + row) = FLOATS(present + row);
                squares += error * error;
            }
        total += sum_of_lanes(squares);
        if (gradient)
            backward(weights, chunk, hidden, errors, gradient);
    }
    return total / 2;
}

static float add_decay(const float *weights, const float *decay, float *gradient, size_t size) {
    Floats squares = {0};
    for (size_t i = 0; i < size; i += LANES) {
        const Floats pull = FLOATS(decay + i) * FLOATS(weights + i);
        squares += pull * FLOATS(weights + i);
        FLOATS(gradient + i) += pull;
    }
    return sum_of_lanes(squares) / 2;
}

/* direction = scale * direction + factor * along; returns its dot product with `next`. */
TEMPLATE float turn(float *direction, float scale, float factor, const float *along, const float *next, size_t size) {
    Floats sums = {0};
    for (size_t i = 0; i < size; i += LANES) {
        const Floats turned = scale * FLOATS(direction + i) + factor * FLOATS(along + i);
        FLOATS(direction + i) = turned;
        sums += turned * FLOATS(next + i);
    }
    return sum_of_lanes(sums);
}

/* Nocedal's two-loop recursion, each update fused with the dot product that follows it. */
static float lbfgs_direction(const LbfgsMemory *memory, const float *gradient, float *direction) {
    const size_t size = memory->size, count = memory->count;
    const float *steps[LBFGS_MOST_MEMORY], *changes[LBFGS_MOST_MEMORY];
    float inverse_curvature[LBFGS_MOST_MEMORY], shares[LBFGS_MOST_MEMORY];
    for (size_t age = 0; age < count; age++) {
        const size_t slot = (memory->next + memory->capacity - 1 - age) % memory->capacity;
        steps[age] = memory->steps + slot * size;
        changes[age] = memory->changes + slot * size;
        inverse_curvature[age] = memory->inverse_curvature[slot];
    }
    memset(direction, 0, size * sizeof(float));
    if (count == 0)
        return turn(direction, 1, -1 / sqrtf(float_dot(gradient, gradient, size) + 1e-20F), gradient, gradient, size);
    float product = turn(direction, 1, -1, gradient, steps[0], size);
    for (size_t age = 0; age < count; age++) {
        shares[age] = inverse_curvature[age] * product;
        const bool oldest = age + 1 == count;
        const float scale = oldest ? memory->scale : 1;
        product =
            turn(direction, scale, -scale * shares[age], changes[age], oldest ? changes[age] : steps[age + 1], size);
    }
    for (size_t age = count; age-- > 0;)
        product = turn(direction, 1, shares[age] - inverse_curvature[age] * product, steps[age],
                       age ? changes[age - 1] : gradient, size);
    return product;
}

static void lbfgs_remember(LbfgsMemory *memory, const float *from, const float *to, const float *gradient_from,
                           const float *gradient_to) {
    const size_t size = memory->size;
    float *step = memory->steps + memory->next * size, *change = memory->changes + memory->next * size;
    for (size_t i = 0; i < size; i += LANES) {
        FLOATS(step + i) = FLOATS(to + i) - FLOATS(from + i);
        FLOATS(change + i) = FLOATS(gradient_to + i) - FLOATS(gradient_from + i);
    }
    const float curvature = float_dot(step, change, size), change_squared = float_dot(change, change, size);
    if (!(curvature > 1e-20F && change_squared > 1e-20F)) {
        /* The pair would point uphill. It is dropped, and it has overwritten the oldest. */
        memory->count = MIN(memory->count, memory->capacity - 1);
        return;
    }
    memory->inverse_curvature[memory->next] = 1 / curvature;
    memory->scale = curvature / change_squared;
    memory->next = (memory->next + 1) % memory->capacity;
    memory->count = MIN(memory->count + 1, memory->capacity);
}
