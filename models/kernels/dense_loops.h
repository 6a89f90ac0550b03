/* Loops in double, for linear algebra. */
#pragma once

#include <string.h>

#include "models/kernels/vectors.h"

static double dot(const double *a, const double *b, size_t count) {
    Doubles sums[4] = {{0}};
    size_t i = 0;
    for (; i + 4 * DOUBLE_LANES <= count; i += 4 * DOUBLE_LANES) {
        UNROLLED(k, 4) {
            sums[k] += DOUBLES(a + i + k * DOUBLE_LANES) * DOUBLES(b + i + k * DOUBLE_LANES);
        }
    }
    for (; i + DOUBLE_LANES <= count; i += DOUBLE_LANES)
        sums[0] += DOUBLES(a + i) * DOUBLES(b + i);
    double rest = 0;
    for (; i < count; i++)
        rest += a[i] * b[i];
    return sum_of_double_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

static void add_scaled(double *sum, double factor, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        sum[i] += factor * values[i];
}

/* exp(x) = 2^n exp(r) with |r| <= ln(2)/2, and exp(r) by its Taylor series. */
TEMPLATE Doubles exp_of(Doubles x) {
    const double round_to_whole = 0x1.8p52, ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
    static const double factorials[] = {39916800, 3628800, 362880, 40320, 5040, 720, 120, 24, 6, 2, 1, 1};
    x = clamped_doubles(x, 700);
    const Doubles shifted = x * M_LOG2E + round_to_whole, n = shifted - round_to_whole;
    const Doubles r = x - n * ln2_high - n * ln2_low;
    Doubles series = all_doubles(1.0 / 479001600);
    UNROLLED(term, COUNT_OF(factorials)) {
        series = series * r + 1 / factorials[term];
    }
    return (Doubles)((DoubleBits)series + ((DoubleBits)shifted << 52));
}

static void exp_in_place(double *values, size_t count) {
    size_t i = 0;
    for (; i + DOUBLE_LANES <= count; i += DOUBLE_LANES)
        DOUBLES(values + i) = exp_of(DOUBLES(values + i));
    if (i == count)
        return;
    Doubles rest = {0};
    memcpy(&rest, values + i, (count - i) * sizeof(double));
    rest = exp_of(rest);
    memcpy(values + i, &rest, (count - i) * sizeof(double));
}

enum { TILE_ROWS = 4 * REGISTER_SCALE, TILE_VECTORS = 3 };

TEMPLATE void product_tile(const double *a, size_t stride, size_t rows, size_t depth, const double *panel,
                           double *product) {
    Doubles sums[TILE_ROWS][TILE_VECTORS] = {{{0}}};
    for (size_t k = 0; k < depth; k++) {
        UNROLLED(row, rows) {
            UNROLLED(v, TILE_VECTORS) {
                sums[row][v] += a[row * stride + k] * DOUBLES(panel + k * PANEL + v * DOUBLE_LANES);
            }
        }
    }
    UNROLLED(row, rows) {
        UNROLLED(v, TILE_VECTORS) {
            DOUBLES(product + row * PANEL + v * DOUBLE_LANES) = sums[row][v];
        }
    }
}

static void panel_product(const double *a, size_t stride, size_t rows, size_t depth, const double *panel,
                          double *product) {
    size_t row = 0;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
        for (size_t column = 0; column < PANEL; column += TILE_VECTORS * DOUBLE_LANES)
            product_tile(a + row * stride, stride, TILE_ROWS, depth, panel + column, product + row * PANEL + column);
    for (; row < rows; row++)
        for (size_t column = 0; column < PANEL; column += TILE_VECTORS * DOUBLE_LANES)
            product_tile(a + row * stride, stride, 1, depth, panel + column, product + row * PANEL + column);
}
