#include "models/learners/scaling.h"

#include <math.h>

#include "models/statistics.h"

bool values_vary(const double *values, size_t count) {
    const Extent extent = extent_of(values, count);
    return extent.high - extent.low > fmax(1e-14 * fabs(extent.high), 1e-100);
}

/* Mirrored below the origin, so that a value under all those seen in training still has a logarithm. */
static double straightened(double value, double origin, double knee) {
    const double distance = (value - origin) / knee;
    return copysign(log1p(fabs(distance)), distance);
}

static double skewness_of(const double *values, size_t count) {
    const double mean = mean_of(values, count), deviation = deviation_of(values, count);
    double cubes = 0;
    for (size_t i = 0; i < count; i++) {
        const double z = (values[i] - mean) / deviation;
        cubes += z * z * z;
    }
    return cubes / (double)count;
}

double straightening_knee(const double *values, size_t count) {
    double least = skewness_of(values, count), best_knee = 0;
    if (!(least > 1))
        return 0;
    const Extent extent = extent_of(values, count);
    AUTO_FREE double *bent = NEW(double, count);
    for (int halvings = 2; halvings <= 12; halvings++) {
        const double knee = ldexp(extent.high - extent.low, -halvings);
        for (size_t i = 0; i < count; i++)
            bent[i] = straightened(values[i], extent.low, knee);
        const double skewness = fabs(skewness_of(bent, count));
        if (skewness > least - 0.05)
            break;
        least = skewness;
        best_knee = knee;
    }
    return best_knee;
}

ColumnScale column_scale_fit(double *values, size_t count, size_t source, ScaledRange span, bool straighten) {
    if (!values_vary(values, count))
        return (ColumnScale){.source = source, .shift = -values[0], .factor = 1};
    ColumnScale scale = {.source = source, .knee = straighten ? straightening_knee(values, count) : 0};
    if (scale.knee > 0) {
        scale.origin = extent_of(values, count).low;
        for (size_t i = 0; i < count; i++)
            values[i] = straightened(values[i], scale.origin, scale.knee);
    }
    if (span == SCALED_STANDARD) {
        scale.factor = 1 / deviation_of(values, count);
        scale.shift = -mean_of(values, count) * scale.factor;
        return scale;
    }
    const Extent extent = extent_of(values, count);
    scale.factor = (span == SCALED_ZERO_TO_ONE ? 1 : 2) / (extent.high - extent.low);
    scale.shift = (span == SCALED_ZERO_TO_ONE ? 0 : -1) - extent.low * scale.factor;
    return scale;
}

void scaling_lay_out(Scaling *scaling, size_t width) {
    for (size_t k = 0; k < scaling->count;) {
        Band band = {.first = MIN(scaling->columns[k].source, MAX(width, BAND) - BAND)};
        for (size_t lane = 0; lane < BAND; lane++)
            band.places[lane] = NONE;
        for (; k < scaling->count && scaling->columns[k].source < band.first + BAND; k++) {
            const ColumnScale *scale = &scaling->columns[k];
            const size_t lane = scale->source - band.first;
            /* The raw value of a logged column may be of any size, so the loop only tests that it is finite. */
            band.factors[lane] = scale->knee > 0 ? 0 : scale->factor;
            band.shifts[lane] = scale->shift;
            band.places[lane] = k;
            scaling->has_logarithms |= scale->knee > 0;
        }
        PUSH(scaling->bands, band);
    }
}

void scaling_clear(Scaling *scaling) {
    free(scaling->columns);
    free(scaling->bands.items);
}

void scaling_apply(const Scaling *scaling, const double *raw, size_t width, const FloatColumns *scaled, float *poison) {
    kernels()->scale_rows(raw, width, &scaling->bands, scaled, poison);
    for (size_t k = 0; scaling->has_logarithms && k < scaling->count; k++) {
        const ColumnScale *scale = &scaling->columns[k];
        for (size_t row = 0; scale->knee > 0 && row < scaled->rows; row++) {
            const double value = straightened(raw[row * width + scale->source], scale->origin, scale->knee);
            column_at(scaled, k)[row] = (float)(value * scale->factor + scale->shift);
        }
    }
}

json_t *scaling_to_json(const Scaling *scaling) {
    json_t *list = json_array();
    for (size_t k = 0; k < scaling->count; k++) {
        const ColumnScale *scale = &scaling->columns[k];
        json_t *entry = json_pack("{sI sf sf}", "column", (json_int_t)scale->source, "shift", scale->shift, "factor",
                                  scale->factor);
        if (scale->knee > 0)
            json_object_set_new(entry, "log", json_pack("{sf sf}", "origin", scale->origin, "knee", scale->knee));
        json_array_append_new(list, entry);
    }
    return list;
}

bool scaling_from_json(const json_t *json, size_t width, Scaling *scaling) {
    scaling->count = json_array_size(json);
    scaling->columns = NEW(ColumnScale, scaling->count);
    for (size_t k = 0; k < scaling->count; k++) {
        const json_t *entry = json_array_get(json, k), *logarithm = json_object_get(entry, "log");
        const ColumnScale scale = {.source = (size_t)json_get_integer(entry, "column", -1),
                                   .shift = json_get_number(entry, "shift"),
                                   .factor = json_get_number(entry, "factor"),
                                   .origin = logarithm ? json_get_number(logarithm, "origin") : 0,
                                   .knee = logarithm ? json_get_number(logarithm, "knee") : 0};
        if (scale.source >= width || (k > 0 && scale.source <= scaling->columns[k - 1].source) || isnan(scale.shift) ||
            !(scale.factor > 0) || isnan(scale.origin) || !(scale.knee >= 0))
            return false;
        scaling->columns[k] = scale;
    }
    scaling_lay_out(scaling, width);
    return scaling->count > 0;
}
