/* The inner loops, built once for each instruction set. Private to models/. */
#pragma once

#include "base/memory.h"

enum {
    PADDING = 16,        /* floats in the widest vector: arrays of floats are padded to a multiple of it */
    BAND = PADDING / 2,  /* doubles in it */
    PANEL = 24,          /* columns that panel_product makes at once */
    NETWORK_CHUNK = 384, /* rows that an epoch takes at once, to stay in the first-level cache */
    LBFGS_MOST_MEMORY = 20,
};

static inline size_t padded(size_t count) {
    return (count + PADDING - 1) / PADDING * PADDING;
}

/* Aligned for the widest vector and padded; free them. */
float *floats_zeroed(size_t count);
float *floats_unset(size_t count);

/* Rows stored by column, so that a vector holds one variable of consecutive rows. */
typedef struct {
    float *values;
    size_t rows, count; /* `count` columns */
    size_t stride;      /* from one column to the next */
} FloatColumns;

/* Zeroed and padded; free its `values`. */
FloatColumns float_columns_create(size_t rows, size_t count);

static inline float *column_at(const FloatColumns *columns, size_t column) {
    return columns->values + column * columns->stride;
}

/* Neighbouring raw columns, each of which becomes value * factor + shift in the scaled column `place`. */
typedef struct {
    size_t first;
    double factors[BAND], shifts[BAND];
    size_t places[BAND]; /* NONE for a column that is not read */
} Band;

typedef ARRAY(Band) Bands;

/* The SVR solver's arrays. A row may rise while residual + rise is above another's residual + fall. */
typedef struct {
    size_t size; /* padded */
    float *residual, *rise, *fall;
} SmoArrays;

/* Weights are hidden by (inputs + 1), then outputs by (hidden + 1); each row ends in its threshold. */
typedef struct {
    size_t inputs, hidden, outputs;
} NetworkShape;

static inline size_t network_weight_count(NetworkShape shape) {
    return shape.hidden * (shape.inputs + 1) + shape.outputs * (shape.hidden + 1);
}

/* The last steps and gradient changes of L-BFGS, in a ring. */
typedef struct {
    size_t size; /* of each vector, padded */
    size_t capacity, count, next;
    float *steps, *changes;
    float inverse_curvature[LBFGS_MOST_MEMORY], scale;
} LbfgsMemory;

/* The left factor of a product: entry (row, k) is values[row * row_step + k * depth_step]. */
typedef struct {
    const float *values;
    size_t rows, depth;
    size_t row_step, depth_step;
} FloatFactor;

/* The amplitudes, rates and time scales of a Gaussian process's covariance; models/gp/gp.h has the equations. */
typedef enum {
    GP_LINEAR,
    GP_CURVE,
    GP_CURVE_RATE,
    GP_DRIFT,
    GP_DRIFT_TIME,
    GP_LOCAL,
    GP_LOCAL_RATE,
    GP_LOCAL_TIME,
    GP_OFFSET,
    GP_NOISE,
    GP_SCALE_COUNT
} GpScale;

/* One point paired with each of `count` rows. All arrays are padded. */
typedef struct {
    size_t count;
    const double *scales;
    float norm;                       /* the point's squared length */
    const float *norms;               /* the rows' */
    float level;                      /* the variance of the level at the point's time */
    const float *levels;              /* at the rows' */
    const float *dots;                /* between the point and each row */
    float *drift_age, *local_age;     /* the time between them, over GP_DRIFT_TIME and over GP_LOCAL_TIME */
    float *drift_decay, *local_decay; /* exp(-age) */
} GpPairs;

typedef struct {
    const char *name;

    double (*dot)(const double *a, const double *b, size_t count);
    void (*add_scaled)(double *sum, double factor, const double *values, size_t count);
    void (*exp)(double *values, size_t count);
    /* product (rows by PANEL) = a (rows by depth) times panel (depth by PANEL) */
    void (*panel_product)(const double *a, size_t stride, size_t rows, size_t depth, const double *panel,
                          double *product);

    /* product = a times b, where b has `a->depth` rows. Its `width` columns, and the product's, are padded. */
    void (*float_product)(const FloatFactor *a, const float *b, size_t b_stride, size_t width, float *product,
                          size_t product_stride);
    float (*float_dot)(const float *a, const float *b, size_t size);
    /* As dot and add_scaled, of a vector that is stored as floats. */
    double (*widened_dot)(const float *stored, const double *values, size_t count);
    void (*add_widened)(double *sum, double factor, const float *stored, size_t count);
    /* vector becomes inverse(L) vector, where the rows of the lower triangle L are packed end to end. */
    void (*packed_forward)(const float *factor, size_t size, double *vector);
    /* The same with inverse(L'). */
    void (*packed_backward)(const float *factor, size_t size, double *vector);
    /* Between padded vectors. A place where either is NaN adds nothing. */
    float (*squared_distance)(const float *a, const float *b, size_t size);

    /* Fills in the ages and decays. Times are in seconds; one that is NaN counts as far from all others. */
    void (*gp_ages)(const GpPairs *pairs, const double *times, double time);
    /* Each pair's curve term, and the sum of its terms in time: drift, local and level. */
    void (*gp_terms)(const GpPairs *pairs, float *curve, float *drift);
    /* Slopes of the sum of weights[i] times pair i's covariance, the offset left out. Adds those along the scales'
     * logarithms to `by_scale`, and writes those along each squared distance. The weights' padding must be zero. */
    void (*gp_slopes)(const GpPairs *pairs, const float *weights, double *by_scale, float *by_distance);

    /* Scales row-major `raw` into `scaled`. Adds NaN to `poison` for a row with a scaled
     * value that is not finite, or so large (1e19) that its square is not. */
    void (*scale_rows)(const double *raw, size_t width, const Bands *bands, const FloatColumns *scaled, float *poison);
    /* The way back: adds scaled * factor + offset to results that are `step` apart. */
    void (*add_unscaled)(const float *scaled, size_t rows, double factor, double offset, double *results, size_t step);

    /* The Gaussian kernel between every point and one whose coordinates are `step` apart: as a row, or summed. */
    void (*kernel_row)(const FloatColumns *points, const float *point, size_t step, float gamma, float *row);
    float (*kernel_sum)(const FloatColumns *points, const float *point, size_t step, float gamma, const float *weights);
    /* sum += a * first + b * second */
    void (*add_two_rows)(double *sum, double a, const float *first, double b, const float *second, size_t size);
    void (*add_scaled_floats)(float *sum, float factor, const float *values, size_t size);

    /* Moves the residuals by a step between two rows, and returns the row that gains most by rising. `level` is near
     * the bias. */
    size_t (*smo_step)(const SmoArrays *arrays, const float *rising, const float *falling, float step, float level);
    /* The best row to fall as that one rises, by second-order gain; and how far the pair is from optimal. */
    size_t (*smo_partner)(const SmoArrays *arrays, const float *rising, float top, float *gap);

    /* Adds one network's outputs to `outputs`. */
    void (*network_add)(NetworkShape shape, const float *weights, const FloatColumns *inputs,
                        const FloatColumns *outputs);
    /* Half the sum of squared errors and, unless NULL, its gradient. The column after the inputs is 1 for a row and 0
     * for padding. `scratch` holds hidden + outputs + 1 chunks. */
    double (*network_error)(NetworkShape shape, const float *weights, const FloatColumns *inputs,
                            const FloatColumns *targets, float *scratch, float *gradient);

    /* Adds decay * weights to the gradient, and returns half the sum of decay * weights^2. */
    float (*add_decay)(const float *weights, const float *decay, float *gradient, size_t size);
    /* Writes the next direction, and returns its slope. */
    float (*lbfgs_direction)(const LbfgsMemory *memory, const float *gradient, float *direction);
    void (*lbfgs_remember)(LbfgsMemory *memory, const float *from, const float *to, const float *gradient_from,
                           const float *gradient_to);
} Kernels;

extern const Kernels kernels_baseline, kernels_avx2, kernels_avx512;

/* The widest that the processor runs, or narrower if MILLWATCH_KERNELS names one. */
const Kernels *kernels(void);

/* Those that the processor runs, from the baseline up; NULL after the last. */
const Kernels *kernels_supported(size_t index);

/* For comparing them: sets the choice for the whole process. */
void kernels_use(const Kernels *chosen);
