/* Loops over large tables that are stored as floats, which halves their memory and the time to read them. */
#pragma once

#include "models/kernels/vectors.h"

enum { FLOAT_TILE_ROWS = 6, WIDEST_FLOAT_TILE = 8 };

TEMPLATE void float_tile(const FloatFactor *a, size_t first_row, size_t rows, const float *b, size_t b_stride,
                         size_t vectors, float *product, size_t product_stride) {
    Floats sums[FLOAT_TILE_ROWS][WIDEST_FLOAT_TILE];
    UNROLLED(row, rows) {
        UNROLLED(v, vectors) {
            sums[row][v] = (Floats){0};
        }
    }
    const size_t row_step = a->row_step, depth_step = a->depth_step;
    const float *left = a->values + first_row * row_step;
    for (size_t k = a->depth; k > 0; k--, left += depth_step, b += b_stride) {
        UNROLLED(row, rows) {
            UNROLLED(v, vectors) {
                sums[row][v] += left[row * row_step] * FLOATS(b + v * LANES);
            }
        }
    }
    UNROLLED(row, rows) {
        UNROLLED(v, vectors) {
            FLOATS(product + (first_row + row) * product_stride + v * LANES) = sums[row][v];
        }
    }
}

/* Goes on from `column` while so many vectors are left, and returns the column that it reached. */
TEMPLATE size_t float_tiles(const FloatFactor *a, size_t first_row, size_t end_row, size_t rows, const float *b,
                            size_t b_stride, size_t column, size_t width, size_t vectors, float *product,
                            size_t product_stride) {
    for (; column + vectors * LANES <= width; column += vectors * LANES)
        for (size_t row = first_row; row < end_row; row += rows)
            float_tile(a, row, rows, b + column, b_stride, vectors, product + column, product_stride);
    return column;
}

static void float_product(const FloatFactor *a, const float *b, size_t b_stride, size_t width, float *product,
                          size_t stride) {
    const size_t size = padded(width), tiled = a->rows / FLOAT_TILE_ROWS * FLOAT_TILE_ROWS;
    size_t column = tiled ? 0 : size;
    column = float_tiles(a, 0, tiled, FLOAT_TILE_ROWS, b, b_stride, column, size, 2, product, stride);
    float_tiles(a, 0, tiled, FLOAT_TILE_ROWS, b, b_stride, column, size, 1, product, stride);
    column = float_tiles(a, tiled, a->rows, 1, b, b_stride, 0, size, WIDEST_FLOAT_TILE, product, stride);
    column = float_tiles(a, tiled, a->rows, 1, b, b_stride, column, size, 4, product, stride);
    column = float_tiles(a, tiled, a->rows, 1, b, b_stride, column, size, 2, product, stride);
    float_tiles(a, tiled, a->rows, 1, b, b_stride, column, size, 1, product, stride);
}

static float float_dot(const float *a, const float *b, size_t size) {
    Floats sums = {0};
    for (size_t i = 0; i < size; i += LANES)
        sums += FLOATS(a + i) * FLOATS(b + i);
    return sum_of_lanes(sums);
}

static double widened_dot(const float *stored, const double *values, size_t count) {
    Doubles sums[4] = {{0}};
    size_t i = 0;
    for (; i + 4 * DOUBLE_LANES <= count; i += 4 * DOUBLE_LANES) {
        UNROLLED(k, 4) {
            sums[k] += widened(stored + i + k * DOUBLE_LANES) * DOUBLES(values + i + k * DOUBLE_LANES);
        }
    }
    for (; i + DOUBLE_LANES <= count; i += DOUBLE_LANES)
        sums[0] += widened(stored + i) * DOUBLES(values + i);
    double rest = 0;
    for (; i < count; i++)
        rest += stored[i] * values[i];
    return sum_of_double_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

static void add_widened(double *sum, double factor, const float *stored, size_t count) {
    for (size_t i = 0; i < count; i++)
        sum[i] += factor * stored[i];
}

/* A vector's worth of rows at a time, so that no sum waits for its last addition. */
static void packed_forward(const float *factor, size_t size, double *vector) {
    enum { ROWS = 8 };
    for (size_t first = 0; first < size; first += ROWS) {
        const float *entries[ROWS];
        Doubles sums[ROWS] = {{0}};
        UNROLLED(i, ROWS) {
            const size_t row = MIN(first + i, size - 1);
            entries[i] = factor + row * (row + 1) / 2;
        }
        for (size_t k = 0; k < first; k += DOUBLE_LANES) {
            UNROLLED(i, ROWS) {
                sums[i] += widened(entries[i] + k) * DOUBLES(vector + k);
            }
        }
        for (size_t i = 0, row = first; i < ROWS && row < size; i++, row++) {
            double known = sum_of_double_lanes(sums[i]);
            for (size_t near = first; near < row; near++)
                known += entries[i][near] * vector[near];
            vector[row] = (vector[row] - known) / entries[i][row];
        }
    }
}

/* Several rows at a time, as reading and writing the vector would otherwise be most of the work. */
static void packed_backward(const float *factor, size_t size, double *vector) {
    enum { ROWS = 8 };
    for (size_t end = size; end > 0;) {
        const size_t first = (end - 1) / ROWS * ROWS;
        const float *entries[ROWS];
        double solved[ROWS] = {0};
        UNROLLED(i, ROWS) {
            const size_t row = MIN(first + i, end - 1);
            entries[i] = factor + row * (row + 1) / 2;
        }
        for (size_t i = end - first; i-- > 0;) {
            solved[i] = vector[first + i] /= entries[i][first + i];
            for (size_t near = first; near < first + i; near++)
                vector[near] -= solved[i] * entries[i][near];
        }
        for (size_t k = 0; k < first; k += DOUBLE_LANES) {
            Doubles sums[2] = {DOUBLES(vector + k), {0}};
            UNROLLED(i, ROWS) {
                sums[i % 2] -= solved[i] * widened(entries[i] + k);
            }
            DOUBLES(vector + k) = sums[0] + sums[1];
        }
        end = first;
    }
}

static float squared_distance(const float *a, const float *b, size_t size) {
    Floats sums = {0};
    for (size_t i = 0; i < size; i += LANES) {
        const Floats apart = FLOATS(a + i) - FLOATS(b + i), squares = apart * apart;
        sums += (Floats)((Bits)squares & (Bits)(squares > 0));
    }
    return sum_of_lanes(sums);
}
