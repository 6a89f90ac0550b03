/* From the user's rows of doubles to scaled columns of floats, and back. */
#pragma once

#include "models/kernels/vectors.h"

TEMPLATE HalfFloats narrowed(const double *values, Doubles factors, Doubles shifts) {
    return __builtin_convertvector(DOUBLES(values) * factors + shifts, HalfFloats);
}

/* Deals the vectors' values out into even and odd: singly for the two low bits of a column's number, then in fours. */
TEMPLATE void deal(Floats *tile, size_t bit) {
    Floats dealt[DOUBLE_LANES];
    UNROLLED(i, DOUBLE_LANES / 2) {
        dealt[i] = __builtin_shufflevector(tile[2 * i], tile[2 * i + 1], EVEN_LANES);
        dealt[i + DOUBLE_LANES / 2] = __builtin_shufflevector(tile[2 * i], tile[2 * i + 1], ODD_LANES);
#ifdef EVEN_FOURS
        if (bit == 2) {
            dealt[i] = __builtin_shufflevector(tile[2 * i], tile[2 * i + 1], EVEN_FOURS);
            dealt[i + DOUBLE_LANES / 2] = __builtin_shufflevector(tile[2 * i], tile[2 * i + 1], ODD_FOURS);
        }
#else
        (void)bit;
#endif
    }
    UNROLLED(i, DOUBLE_LANES) {
        tile[i] = dealt[i];
    }
}

/* A vector's worth of rows of a band's columns from `lane` on, transposed by one deal for each bit of a column's
 * number. Returns each row's sum of squares. */
TEMPLATE Floats scale_group(const Band *band, size_t lane, const double *raw, size_t width, size_t row,
                            FloatColumns scaled) {
    enum { APART = DOUBLE_LANES < 4 ? 1 : 4 }; /* are the two rows that share a vector, so that all end up in order */
    const double *corner = raw + row * width + band->first + lane;
    const Doubles factors = DOUBLES(band->factors + lane), shifts = DOUBLES(band->shifts + lane);
    Floats tile[DOUBLE_LANES], squares[2] = {{0}};
    UNROLLED(i, DOUBLE_LANES) {
        const double *first = corner + (i + i / APART * APART) * width;
        tile[i] = joined(narrowed(first, factors, shifts), narrowed(first + APART * width, factors, shifts));
    }
    UNROLLED(bit, (size_t)__builtin_ctz(DOUBLE_LANES)) {
        deal(tile, bit);
    }
    UNROLLED(i, DOUBLE_LANES) {
        if (band->places[lane + i] != NONE) {
            FLOATS(column_at(&scaled, band->places[lane + i]) + row) = tile[i];
            squares[i % 2] += tile[i] * tile[i];
        }
    }
    return squares[0] + squares[1];
}

static void scale_rows(const double *raw, size_t width, const Bands *bands, const FloatColumns *scaled, float *poison) {
    const FloatColumns columns = *scaled;
    const Band *const first = bands->items, *const end = first + bands->count;
    /* A band that is wider than the rows reaches into the next ones, which the last rows do not have. */
    const size_t rows = columns.rows, spare = rows < LANES ? rows : (BAND - 1) / width;
    const size_t grouped = rows - spare < LANES ? 0 : rows - spare, lanes = MIN(width, BAND);
    for (size_t start = 0; start < grouped; start += LANES) {
        const size_t row = MIN(start, grouped - LANES);
        Floats squares = {0};
        for (const Band *band = first; band < end; band++)
            for (size_t lane = 0; lane < lanes; lane += DOUBLE_LANES)
                squares += scale_group(band, lane, raw, width, row, columns);
        FLOATS(poison + row) += squares * 0;
    }
    for (size_t row = grouped; row < rows; row++) {
        float squares = 0;
        for (const Band *band = first; band < end; band++)
            for (size_t lane = 0; lane < lanes; lane++)
                if (band->places[lane] != NONE) {
                    const float value =
                        (float)(raw[row * width + band->first + lane] * band->factors[lane] + band->shifts[lane]);
                    column_at(&columns, band->places[lane])[row] = value;
                    squares += value * value;
                }
        poison[row] += squares * 0;
    }
}

static void add_unscaled(const float *scaled, size_t rows, double factor, double offset, double *results, size_t step) {
    for (size_t row = 0; row < rows; row++)
        results[row * step] += scaled[row] * factor + offset;
}
