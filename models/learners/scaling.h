/* From the user's units to the floats that the learners see. All arithmetic is in double before narrowing, so a
 * column's unit and zero do not matter. */
#pragma once

#include "base/json.h"
#include "models/kernels/kernels.h"

typedef enum { SCALED_ZERO_TO_ONE, SCALED_AROUND_ZERO, SCALED_STANDARD } ScaledRange;

/* How one raw column becomes a scaled one: value * factor + shift. Where `knee` is above 0, the value is first
 * replaced by log(1 + (value - origin) / knee). */
typedef struct {
    size_t source;
    double factor, shift;
    double origin, knee;
} ColumnScale;

/* Columns that it does not list are not read. */
typedef struct {
    size_t count;
    ColumnScale *columns; /* ascending by source */
    Bands bands;          /* the same, laid out for the vector loop */
    bool has_logarithms;
} Scaling;

/* Call once the columns are set. `width` is that of the raw rows. */
void scaling_lay_out(Scaling *scaling, size_t width);
void scaling_clear(Scaling *scaling);

/* Whether the values differ by more than rounding could explain. */
bool values_vary(const double *values, size_t count);

/* The knee of the logarithm that makes a right-skewed column most nearly symmetric, or 0 if it is not skewed. */
double straightening_knee(const double *values, size_t count);

/* `values` are overwritten. A constant column scales to 0. */
ColumnScale column_scale_fit(double *values, size_t count, size_t source, ScaledRange span, bool straighten);

/* Scales `scaled->rows` rows of row-major `raw`. `poison` gets NaN added for each row that holds no finite value in a
 * column that is read. */
void scaling_apply(const Scaling *scaling, const double *raw, size_t width, const FloatColumns *scaled, float *poison);

static inline double unscaled(const ColumnScale *scale, double value) {
    return (value - scale->shift) / scale->factor;
}

json_t *scaling_to_json(const Scaling *scaling);

/* False unless it is sound for a matrix of `width` columns. Clear it either way. */
bool scaling_from_json(const json_t *json, size_t width, Scaling *scaling);
