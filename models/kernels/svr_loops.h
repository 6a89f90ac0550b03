/* The Gaussian kernel, and the two passes over all rows that each step of the SVR solver makes. */
#pragma once

#include "models/kernels/vectors.h"

/* 2^x for x <= 0, to float precision. It stops at 2^-40, which keeps slow subnormal numbers out of later sums. */
TEMPLATE Floats power_of_two(Floats x) {
    const float round_to_whole = 0x1.8p23F;
    x = larger(x, all_floats(-40));
    const Floats shifted = x + round_to_whole, r = x - (shifted - round_to_whole);
    const Floats minimax =
        1 + r * (0.693146978F + r * (0.240222421F + r * (0.0555073376F + r * (0.00967151361F + r * 0.00132647246F))));
    return (Floats)((Bits)minimax + ((Bits)shifted << 23));
}

enum { KERNEL_VECTORS = 4 };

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
    for (; i + KERNEL_VECTORS * LANES <= size; i += KERNEL_VECTORS * LANES)
        kernel_values(&all, i, KERNEL_VECTORS, point, step, gamma, &FLOATS(row + i));
    for (; i < size; i += LANES)
        kernel_values(&all, i, 1, point, step, gamma, &FLOATS(row + i));
}

static float kernel_sum(const FloatColumns *points, const float *point, size_t step, float gamma,
                        const float *weights) {
    const size_t size = padded(points->rows);
    Floats sums[KERNEL_VECTORS] = {{0}}, values[KERNEL_VECTORS];
    size_t i = 0;
    for (; i + KERNEL_VECTORS * LANES <= size; i += KERNEL_VECTORS * LANES) {
        kernel_values(points, i, KERNEL_VECTORS, point, step, gamma, values);
        UNROLLED(v, KERNEL_VECTORS) {
            sums[v] += values[v] * FLOATS(weights + i + v * LANES);
        }
    }
    for (; i < size; i += LANES) {
        kernel_values(points, i, 1, point, step, gamma, values);
        sums[0] += values[0] * FLOATS(weights + i);
    }
    return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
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
