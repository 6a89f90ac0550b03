/* From the user's rows of doubles to scaled columns of floats, and back. */
#pragma once

#include "models/kernels/vectors.h"

/* As many neighbouring raw columns as one vector of doubles holds. */
typedef struct {
    size_t first;
    Doubles factors, shifts;
    float *destinations[DOUBLE_LANES]; /* NULL for a column that is not read */
} Band;

/* Starts at scale `*next`, and moves that past the band. */
TEMPLATE void next_band(const ColumnScale *scales, size_t width, const FloatColumns *scaled, size_t *next, Band *band) {
    *band = (Band){.first = MIN(scales[*next].source, MAX(width, DOUBLE_LANES) - DOUBLE_LANES)};
    for (; *next < scaled->count && scales[*next].source < band->first + DOUBLE_LANES; ++*next) {
        const size_t lane = scales[*next].source - band->first;
        band->shifts[lane] = scales[*next].shift;
        band->factors[lane] = scales[*next].factor;
        band->destinations[lane] = column_at(scaled, *next);
    }
}

TEMPLATE HalfFloats narrowed(const Band *band, const double *values) {
    return __builtin_convertvector(DOUBLES(values) * band->factors + band->shifts, HalfFloats);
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

/* A vector's worth of rows, transposed by one deal for each bit of a column's number. Returns each row's sum of
 * squares. */
TEMPLATE Floats scale_group(const Band *band, const double *raw, size_t width, size_t row) {
    enum { APART = DOUBLE_LANES < 4 ? 1 : 4 }; /* are the two rows that share a vector, so that all end up in order */
    const double *corner = raw + row * width + band->first;
    Floats tile[DOUBLE_LANES], squares[2] = {{0}};
    UNROLLED(i, DOUBLE_LANES) {
        const double *first = corner + (i + i / APART * APART) * width;
        tile[i] = joined(narrowed(band, first), narrowed(band, first + APART * width));
    }
    UNROLLED(bit, (size_t)__builtin_ctz(DOUBLE_LANES)) {
        deal(tile, bit);
    }
    UNROLLED(i, DOUBLE_LANES) {
        if (band->destinations[i]) {
            FLOATS(band->destinations[i] + row) = tile[i];
            squares[i % 2] += tile[i] * tile[i];
        }
    }
    return squares[0] + squares[1];
}

static void scale_rows(const double *raw, size_t width, const ColumnScale *scales, const FloatColumns *scaled,
                       float *poison) {
    /* A band that is wider than the rows reaches into the next ones, which the last rows do not have. */
    const size_t rows = scaled->rows, spare = rows < LANES ? rows : (DOUBLE_LANES - 1) / width;
    const size_t grouped = rows - spare < LANES ? 0 : rows - spare;
    for (size_t next = 0; grouped && next < scaled->count;) {
        /* Several bands at once, so that memory is read in order. */
        Band bands[8];
        size_t count = 0;
        while (count < COUNT_OF(bands) && next < scaled->count)
            next_band(scales, width, scaled, &next, &bands[count++]);
        for (size_t start = 0; start < grouped; start += LANES) {
            const size_t row = MIN(start, grouped - LANES);
            Floats squares = {0};
            for (size_t i = 0; i < count; i++)
                squares += scale_group(&bands[i], raw, width, row);
            FLOATS(poison + row) += squares * 0;
        }
    }
    for (size_t row = grouped; row < rows; row++) {
        float squares = 0;
        for (size_t k = 0; k < scaled->count; k++) {
            const float value = (float)(raw[row * width + scales[k].source] * scales[k].factor + scales[k].shift);
            column_at(scaled, k)[row] = value;
            squares += value * value;
        }
        poison[row] += squares * 0;
    }
}

static void add_unscaled(const float *scaled, size_t rows, double factor, double offset, double *results, size_t step) {
    for (size_t row = 0; row < rows; row++)
        results[row * step] += scaled[row] * factor + offset;
}
