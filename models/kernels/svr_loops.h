/* The Gaussian kernel, and the two passes over all rows that each step of the SVR solver makes. */
#pragma once

#include "models/kernels/vectors.h"

enum { KERNEL_VECTORS = 4 * REGISTER_SCALE };

TEMPLATE void kernel_values(const FloatColumns *points, size_t first, size_t vectors, const float *point, size_t step,
                            float gamma, Floats *values) {
    Floats distances[KERNEL_VECTORS] = {{0}};
    const float *column = points->values + first;
    for (size_t k = 0; k < points->count; k++, column += points->stride) {
        UNROLLED(v, vectors) {
            const Floats apart = FLOATS(column + v * LANES) - point[k * step];
            distances[v] += apart * apart;
        }
    }
    UNROLLED(v, vectors) {
        values[v] = power_of_two(distances[v] * (-gamma * (float)M_LOG2E));
    }
}

static void kernel_row(const FloatColumns *points, const float *point, size_t step, float gamma, float *row) {
    const FloatColumns all = *points;
    const size_t size = padded(all.rows);
    size_t i = 0;
    for (; i + 4 * LANES <= size; i += 4 * LANES)
        kernel_values(&all, i, 4, point, step, gamma, &FLOATS(row + i));
    for (; i < size; i += LANES)
        kernel_values(&all, i, 1, point, step, gamma, &FLOATS(row + i));
}

/* Goes on from `*next` while so many vectors are left. */
TEMPLATE Floats weighted_kernels(const FloatColumns *points, size_t *next, size_t vectors, const float *point,
                                 size_t step, float gamma, const float *weights) {
    Floats sums[2] = {{0}}, values[KERNEL_VECTORS];
    for (; *next + vectors * LANES <= padded(points->rows); *next += vectors * LANES) {
        kernel_values(points, *next, vectors, point, step, gamma, values);
        UNROLLED(v, vectors) {
            sums[v % 2] += values[v] * FLOATS(weights + *next + v * LANES);
        }
    }
    return sums[0] + sums[1];
}

static float kernel_sum(const FloatColumns *points, const float *point, size_t step, float gamma,
                        const float *weights) {
    size_t next = 0;
    Floats sums = weighted_kernels(points, &next, KERNEL_VECTORS, point, step, gamma, weights);
    sums += weighted_kernels(points, &next, 3, point, step, gamma, weights);
    sums += weighted_kernels(points, &next, 2, point, step, gamma, weights);
    sums += weighted_kernels(points, &next, 1, point, step, gamma, weights);
    return sum_of_lanes(sums);
}

static void add_two_rows(double *sum, double a, const float *first, double b, const float *second, size_t size) {
    for (size_t i = 0; i < size; i += DOUBLE_LANES)
        DOUBLES(sum + i) += a * widened(first + i) + b * widened(second + i);
}

static void add_scaled_floats(float *sum, float factor, const float *values, size_t size) {
    for (size_t i = 0; i < size; i += LANES)
        FLOATS(sum + i) += factor * FLOATS(values + i);
}

/* Both passes look for the row with the largest score. A row's number replaces the lowest bits of its score, so one
 * maximum finds both; the choice needs only a few digits. */
TEMPLATE uint32_t row_bits(size_t size) {
    return UINT32_MAX >> __builtin_clz((uint32_t)size - 1);
}

TEMPLATE Floats numbered(Floats scores, Bits rows, uint32_t bits) {
    return (Floats)(((Bits)scores & ~bits) | rows);
}

TEMPLATE size_t row_of_largest(Floats scores, uint32_t bits) {
    return ((Bits)all_floats(largest_lane(scores)))[0] & bits;
}

static size_t smo_step(const SmoArrays *arrays, const float *rising, const float *falling, float step, float level) {
    const SmoArrays all = *arrays;
    const uint32_t bits = row_bits(all.size);
    Floats best = all_floats(-INFINITY);
    Bits rows = lane_numbers();
    for (size_t i = 0; i < all.size; i += LANES, rows += LANES) {
        const Floats residual = FLOATS(all.residual + i) - step * (FLOATS(rising + i) - FLOATS(falling + i));
        FLOATS(all.residual + i) = residual;
        best = larger(best, numbered(residual + FLOATS(all.rise + i) - level, rows, bits));
    }
    return row_of_largest(best, bits);
}

static size_t smo_partner(const SmoArrays *arrays, const float *rising, float top, float *gap) {
    const SmoArrays all = *arrays;
    const uint32_t bits = row_bits(all.size);
    Floats best = {0}, widest = {0};
    Bits rows = lane_numbers();
    for (size_t i = 0; i < all.size; i += LANES, rows += LANES) {
        const Floats slope = larger(top - (FLOATS(all.residual + i) + FLOATS(all.fall + i)), (Floats){0});
        const Floats curvature = 1.000001F - FLOATS(rising + i);
        /* A float's bits are nearly its logarithm, so this ranks as slope / sqrt(curvature), without a division. */
        const Floats gain = (Floats)((Bits)slope + ((0x40000000 - (Bits)curvature) >> 1));
        widest = larger(widest, slope);
        best = larger(best, numbered(gain, rows, bits));
    }
    *gap = largest_lane(widest);
    return row_of_largest(best, bits);
}
