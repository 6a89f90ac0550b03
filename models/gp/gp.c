#include "models/gp/gp.h"

#include "models/gp/components.h"
#include "models/linear_algebra.h"
#include "models/statistics.h"

/* In deviations: how far from its prediction an observation may be and still count in full. */
#define LARGEST_SURPRISE 3.0

/* The variance of the offset of a product that tuning never saw: it may differ as much as all rows do. */
#define NEW_PRODUCT_OFFSET 1.0

/* Of the noise of a result with the usual number of specimens, the share that is their scatter. */
#define SPECIMEN_SHARE 0.5

/* The least relevant features, which together have this share of the relevance, are not read. */
#define UNREAD_SHARE 0.002

/* Up to this share, nor are those whose effect the rows cannot tell from noise: its prior variance, times the number of
 * rows, is under the noise's. */
#define UNLEARNABLE_SHARE 0.03

/* Each mean reads every row's components, so a table with more values than this has half as many. */
#define LARGE_TABLE 150000

/* A variance is reused while the prior variances of what has changed since, each over its share of it, add up to
 * less than one. That keeps a deviation within about 3%. The rows have settled most of what the features do, but the
 * drift is extrapolated. */
#define REUSE_FEATURE_SHARE 2.0
#define REUSE_DRIFT_SHARE 0.001
#define REUSE_LOCAL_SHARE 0.05

enum {
    MOST_COMPONENTS = 32,
    MOST_WITHOUT_COMPONENTS = 64,
    FEWEST_ROWS_TO_REUSE = 150,
    GROWTH_ROWS = 32,
    STRIP_ROWS = 48
};

typedef struct {
    ProductId id;
    double offset; /* its prior variance */
} Product;

/* inverse(K) y for the first `rows`, and the sums of it that the mean needs. */
typedef struct {
    size_t rows;
    double *dual, sum;
    double *primal;     /* for each read feature */
    double *by_product; /* for each of the first `products` */
    size_t products;
} Weights;

/* A variance, and the query that it was worked out for. */
typedef struct {
    size_t rows;
    Time time;
    ProductId product;
    float *point;
    double variance;
} KnownVariance;

struct Gp {
    GpScaler *scaler;
    double scales[GP_SCALE_COUNT];
    ARRAY(size_t) read; /* features */
    double *gains;      /* for each of those, the root of its relevance */
    float *directions;  /* of the principal components; NULL if the features are few enough to serve as they are */
    ARRAY(Product) products;
    double usual_specimens; /* NaN if no row tells */

    size_t count, capacity;
    FloatColumns points, components;
    float *norms;
    double *times; /* seconds */
    GpLevel level;
    float *levels; /* for each row, the variance of the level */
    double newest; /* of the times */
    Time *reported;
    size_t *product_of; /* a place in `products` */
    float *factor;      /* L, its rows packed end to end */
    double *whitened;   /* inverse(L) y */
    Weights weights, first_weights;
    KnownVariance recent;

    /* Of the query in progress. */
    double *standard;
    float *point, *point_components;
    GpPairs pairs;
    Time aged_at; /* the time that the pairs' ages are for, or NEVER */
    float *dots, *curve, *drift;
    double *covariances;
};

static float *factor_row(const Gp *gp, size_t row) {
    return gp->factor + row * (row + 1) / 2;
}

static void *grown(void *array, size_t used, size_t capacity, size_t size) {
    void *larger = memory_zeroed(padded(capacity), size);
    if (used)
        memcpy(larger, array, used * size);
    free(array);
    return larger;
}
#define GROW(array, used, capacity) ((array) = grown(array, used, capacity, sizeof *(array)))

static void grow_columns(FloatColumns *columns, size_t used, size_t capacity) {
    const FloatColumns larger = float_columns_create(capacity, columns->count);
    for (size_t i = 0; used && i < columns->count; i++)
        memcpy(column_at(&larger, i), column_at(columns, i), used * sizeof(float));
    free(columns->values);
    *columns = larger;
}

static void reserve(Gp *gp, size_t capacity) {
    const size_t used = gp->count;
    gp->capacity = capacity;
    grow_columns(&gp->points, used, capacity);
    grow_columns(&gp->components, used, capacity);
    GROW(gp->norms, used, capacity);
    GROW(gp->times, used, capacity);
    GROW(gp->levels, used, capacity);
    GROW(gp->reported, used, capacity);
    GROW(gp->product_of, used, capacity);
    GROW(gp->whitened, used, capacity);
    GROW(gp->dots, 0, capacity);
    GROW(gp->curve, 0, capacity);
    GROW(gp->drift, 0, capacity);
    GROW(gp->covariances, 0, capacity);
    RESIZE(gp->factor, capacity * (capacity + 1) / 2);
    free(gp->pairs.drift_age);
    gp->pairs = gp_pairs_create(gp->scales, capacity);
    gp->aged_at = NEVER;
}

static size_t find_product(const Gp *gp, ProductId id) {
    for (size_t i = 0; i < gp->products.count; i++)
        if (gp->products.items[i].id == id)
            return i;
    return NONE;
}

bool gp_knows_product(const Gp *gp, ProductId product) {
    return find_product(gp, product) != NONE;
}

static double offset_variance(const Gp *gp, size_t product) {
    return product == NONE ? gp->scales[GP_OFFSET] + NEW_PRODUCT_OFFSET : gp->products.items[product].offset;
}

/* The harmonic mean, with which the rows' mean noise is the one that tuning found. */
static double usual_specimens(const TrainingRows *rows) {
    AUTO_FREE double *inverses = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        inverses[row] = rows->observations[row].specimens >= 1 ? 1 / rows->observations[row].specimens : (double)NAN;
    return 1 / mean_of(inverses, rows->count);
}

/* Beyond NOISE; negative for more specimens than usual. */
static double own_noise(const Gp *gp, const Observation *observation) {
    const double fewer = observation->specimens >= 1 ? gp->usual_specimens / observation->specimens : (double)NAN;
    return observation->extra_noise + (isnan(fewer) ? 0 : SPECIMEN_SHARE * gp->scales[GP_NOISE] * (fewer - 1));
}

static void take_point(Gp *gp, const ModelQuery *query) {
    gp_scale_features(gp->scaler, query, gp->read.items, gp->read.count, gp->standard);
    for (size_t i = 0; i < gp->read.count; i++)
        gp->point[i] = (float)(gp->standard[i] * gp->gains[i]);
    gp->pairs.level = (float)gp_level_variance(&gp->level, query->time);
    gp->pairs.norm = kernels()->float_dot(gp->point, gp->point, padded(gp->read.count));
}

/* Makes the point the next row, but for its components and its row of the factor. */
static void add_row(Gp *gp, const Observation *observation, double offset) {
    const size_t row = gp->count++;
    if (!gp_knows_product(gp, observation->product))
        PUSH(gp->products, (Product){observation->product, offset});
    for (size_t i = 0; i < gp->read.count; i++)
        column_at(&gp->points, i)[row] = gp->point[i];
    gp->norms[row] = gp->pairs.norm;
    gp->levels[row] = gp->pairs.level;
    gp->times[row] = gp_seconds(observation->time);
    gp->newest = row ? fmax(gp->newest, gp->times[row]) : gp->times[row];
    gp->reported[row] = observation->reported;
    gp->product_of[row] = find_product(gp, observation->product);
    gp->aged_at = NEVER;
}

static void multiply(const float *vector, const FloatColumns *columns, size_t rows, float *products) {
    kernels()->float_product(&(FloatFactor){vector, 1, columns->count, 0, 1}, columns->values, columns->stride, rows,
                             products, 0);
}

/* Fills `curve` and `drift` for the first `rows`. */
static void fill_terms(Gp *gp, const float *dots, size_t rows) {
    gp->pairs.count = rows;
    gp->pairs.norms = gp->norms;
    gp->pairs.levels = gp->levels;
    gp->pairs.dots = dots;
    kernels()->gp_terms(&gp->pairs, gp->curve, gp->drift);
}

/* Takes the query's point, and fills in its terms with all rows. */
static void take_query(Gp *gp, const ModelQuery *query) {
    take_point(gp, query);
    if (gp->aged_at != query->time) {
        gp->pairs.count = gp->count;
        kernels()->gp_ages(&gp->pairs, gp->times, gp_seconds(query->time));
        gp->aged_at = query->time;
    }
    if (gp->directions) {
        const size_t count = gp->components.count;
        multiply(gp->point, &(FloatColumns){gp->directions, count, gp->read.count, count}, count, gp->point_components);
        multiply(gp->point_components, &gp->components, gp->count, gp->dots);
    } else {
        multiply(gp->point, &gp->points, gp->count, gp->dots);
    }
    fill_terms(gp, gp->dots, gp->count);
}

/* After fill_terms(). `dots` are over all features. Returns the point's own variance. */
static double fill_covariances(const Gp *gp, const float *dots, size_t product, size_t rows, double *covariances) {
    const double offset = offset_variance(gp, product), linear = gp->scales[GP_LINEAR];
    for (size_t row = 0; row < rows; row++)
        covariances[row] =
            1 + linear * dots[row] + (gp->curve[row] + gp->drift[row]) + offset * (gp->product_of[row] == product);
    return gp_prior_variance(gp->scales, gp->pairs.norm, offset) + gp->pairs.level;
}

/* After take_query(), given the first `rows`. Leaves inverse(L) k in `covariances`. */
static double posterior_variance(Gp *gp, ProductId product, size_t rows) {
    if (gp->directions)
        multiply(gp->point, &gp->points, rows, gp->dots);
    const double prior = fill_covariances(gp, gp->dots, find_product(gp, product), rows, gp->covariances);
    kernels()->packed_forward(gp->factor, rows, gp->covariances);
    return fmax(prior - vector_dot(gp->covariances, gp->covariances, rows), GP_NOISE_FLOOR);
}

static void solve(const Gp *gp, size_t rows, Weights *weights) {
    double *dual = GROW(weights->dual, 0, rows);
    memcpy(dual, gp->whitened, rows * sizeof *dual);
    kernels()->packed_backward(gp->factor, rows, dual);
    weights->rows = rows;
    weights->products = gp->products.count;
    weights->sum = 0;
    GROW(weights->by_product, 0, weights->products);
    for (size_t row = 0; row < rows; row++) {
        weights->sum += dual[row];
        weights->by_product[gp->product_of[row]] += dual[row];
    }
    GROW(weights->primal, 0, gp->read.count);
    for (size_t i = 0; i < gp->read.count; i++)
        weights->primal[i] = gp->scales[GP_LINEAR] * kernels()->widened_dot(column_at(&gp->points, i), dual, rows);
}

static const Weights *weights_for(Gp *gp, size_t rows) {
    if (rows == gp->first_weights.rows)
        return &gp->first_weights;
    if (!gp->weights.dual || gp->weights.rows != rows)
        solve(gp, rows, &gp->weights);
    return &gp->weights;
}

/* The prior variance of the change in the target over a short step, for each unit of its squared length. */
static double sensitivity(const double *scales) {
    return scales[GP_LINEAR] + 2 * scales[GP_CURVE] * scales[GP_CURVE_RATE] +
           2 * scales[GP_LOCAL] * scales[GP_LOCAL_RATE];
}

static void choose_features(Gp *gp, const double *relevances, size_t width, size_t rows) {
    AUTO_FREE double *sorted = COPY(relevances, width);
    sort_numbers(sorted, width);
    const double total = mean_of(sorted, width) * (double)width;
    const double learnable = gp->scales[GP_NOISE] / (sensitivity(gp->scales) * (double)rows);
    size_t least = 0;
    for (double unread = sorted[0]; unread < total * (sorted[least] < learnable ? UNLEARNABLE_SHARE : UNREAD_SHARE);)
        unread += sorted[++least];
    gp->gains = NEW(double, width);
    for (size_t i = 0; i < width; i++)
        if (gp->scaler->gains[i] > 0 && relevances[i] >= sorted[least]) {
            gp->gains[gp->read.count] = sqrt(relevances[i]);
            PUSH(gp->read, i);
        }
}

static void find_components(Gp *gp) {
    FloatColumns points = gp->points;
    points.rows = gp->count;
    const size_t count = gp->components.count;
    gp->directions = principal_directions(&points, count);
    kernels()->float_product(&(FloatFactor){gp->directions, count, points.count, 1, count}, points.values,
                             points.stride, points.rows, gp->components.values, gp->components.stride);
}

/* The dot products of some rows with themselves and all earlier ones. */
static void multiply_strip(const FloatColumns *points, size_t first, size_t rows, const FloatColumns *strip) {
    kernels()->float_product(&(FloatFactor){points->values + first, rows, points->count, 1, points->stride},
                             points->values, points->stride, first + rows, strip->values, strip->stride);
}

static void store_factor_row(Gp *gp, size_t row, const double *entries) {
    float *stored = factor_row(gp, row);
    for (size_t i = 0; i <= row; i++)
        stored[i] = (float)entries[i];
}

static bool factor_rows(Gp *gp, const TrainingRows *rows, double jitter) {
    const size_t count = rows->count;
    AUTO_FREE double *matrix = memory_resize(NULL, count * count, sizeof *matrix);
    const FloatColumns whole = float_columns_create(count, STRIP_ROWS),
                       leading = float_columns_create(count, STRIP_ROWS);
    for (size_t row = 0; row < count; row++) {
        if (row % STRIP_ROWS == 0) {
            multiply_strip(&gp->points, row, MIN(STRIP_ROWS, count - row), &whole);
            multiply_strip(gp->directions ? &gp->components : &gp->points, row, MIN(STRIP_ROWS, count - row), &leading);
        }
        gp->pairs.count = row;
        gp->pairs.norm = gp->norms[row];
        gp->pairs.level = gp->levels[row];
        kernels()->gp_ages(&gp->pairs, gp->times, gp->times[row]);
        fill_terms(gp, column_at(&leading, row % STRIP_ROWS), row);
        double *entries = matrix + row * count;
        entries[row] = fill_covariances(gp, column_at(&whole, row % STRIP_ROWS), gp->product_of[row], row, entries) +
                       own_noise(gp, &rows->observations[row]) + jitter;
    }
    free(whole.values);
    free(leading.values);
    const bool positive = cholesky_factor(matrix, count, count);
    for (size_t row = 0; row < count; row++)
        store_factor_row(gp, row, matrix + row * count);
    return positive;
}

Gp *gp_create(GpView view, const GpCovariance *covariance, const TrainingRows *rows) {
    const size_t width = layout_width(&rows->layout);
    Gp *gp = NEW(Gp, 1);
    *gp = (Gp){.scaler = gp_scaler_create(view, rows),
               .level = gp_level_of(rows, covariance->walk),
               .usual_specimens = usual_specimens(rows),
               .standard = NEW(double, width),
               .point = floats_zeroed(width),
               .point_components = floats_zeroed(MOST_COMPONENTS),
               .recent.point = floats_zeroed(width)};
    memcpy(gp->scales, covariance->scales, sizeof gp->scales);
    choose_features(gp, covariance->relevances, width, rows->count);
    gp->points.count = gp->read.count;
    if (gp->read.count > MOST_WITHOUT_COMPONENTS)
        gp->components.count = rows->count * width > LARGE_TABLE ? MOST_COMPONENTS / 2 : MOST_COMPONENTS;
    reserve(gp, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        take_point(gp, &query);
        add_row(gp, &rows->observations[row], gp->scales[GP_OFFSET]);
        gp->whitened[row] = gp_scale_target(gp->scaler, rows->observations[row].value);
    }
    if (gp->components.count)
        find_components(gp);
    /* Rounding can spoil the matrix when the scales are far apart; more noise always mends it. */
    for (double jitter = 0; !factor_rows(gp, rows, jitter) && isfinite(jitter);)
        jitter = MAX(30 * jitter, GP_NOISE_FLOOR);
    kernels()->packed_forward(gp->factor, rows->count, gp->whitened);
    solve(gp, rows->count, &gp->first_weights);
    return gp;
}

void gp_destroy(Gp *gp) {
    if (!gp)
        return;
    gp_scaler_destroy(gp->scaler);
    void *const owned[] = {gp->read.items,
                           gp->gains,
                           gp->directions,
                           gp->products.items,
                           gp->points.values,
                           gp->components.values,
                           gp->norms,
                           gp->times,
                           gp->levels,
                           gp->reported,
                           gp->product_of,
                           gp->factor,
                           gp->whitened,
                           gp->weights.dual,
                           gp->weights.primal,
                           gp->weights.by_product,
                           gp->first_weights.dual,
                           gp->first_weights.primal,
                           gp->first_weights.by_product,
                           gp->recent.point,
                           gp->standard,
                           gp->point,
                           gp->point_components,
                           gp->pairs.drift_age,
                           gp->dots,
                           gp->curve,
                           gp->drift,
                           gp->covariances,
                           gp};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

/* Huber's weight, as the share by which a variance grows. */
static double excess_surprise(double deviations) {
    return fmax(fabs(deviations) / LARGEST_SURPRISE - 1, 0);
}

void gp_observe(Gp *gp, const double *features, const Observation *observation) {
    const size_t row = gp->count;
    if (row == gp->capacity)
        reserve(gp, row + GROWTH_ROWS);
    take_query(gp, &(ModelQuery){features, observation->time, observation->product});
    double variance =
        fmax(posterior_variance(gp, observation->product, row) + own_noise(gp, observation), GP_NOISE_FLOOR);
    double *entries = gp->covariances;
    const double surprise = gp_scale_target(gp->scaler, observation->value) - vector_dot(entries, gp->whitened, row);
    variance *= 1 + excess_surprise(surprise / sqrt(variance));
    entries[row] = sqrt(variance);
    store_factor_row(gp, row, entries);
    gp->whitened[row] = surprise / entries[row];
    for (size_t i = 0; i < gp->components.count; i++)
        column_at(&gp->components, i)[row] = gp->point_components[i];
    add_row(gp, observation, offset_variance(gp, NONE));
}

double gp_outlier_noise(const Gp *gp, size_t row) {
    const double deviation = factor_row(gp, row)[row];
    return deviation * deviation * excess_surprise(gp->whitened[row]);
}

/* After take_query(). It is in the units of the transformed target. */
static GpPrediction mean_with(const Gp *gp, const Weights *weights, size_t product) {
    const Kernels *loops = kernels();
    const double unit = gp->scaler->target_deviation;
    const double drift = loops->widened_dot(gp->drift, weights->dual, weights->rows);
    const double offset = product < weights->products ? offset_variance(gp, product) * weights->by_product[product] : 0;
    const double steady = weights->sum + loops->widened_dot(gp->point, weights->primal, gp->read.count) +
                          loops->widened_dot(gp->curve, weights->dual, weights->rows);
    return (GpPrediction){.value = gp->scaler->target_mean + unit * (steady + drift + offset),
                          .drift = unit * drift,
                          .offset = unit * offset};
}

/* How fast the drift's covariance with any row changes from `time` on, as a share of its fastest. */
static double drift_pace(const Gp *gp, Time time) {
    const double age = (gp_seconds(time) - gp->newest) / gp->scales[GP_DRIFT_TIME];
    return age > 1 ? age * exp(1 - age) : 1;
}

static bool may_reuse_variance(const Gp *gp, const ModelQuery *query, size_t rows) {
    const KnownVariance *recent = &gp->recent;
    const double *scales = gp->scales;
    if (rows < FEWEST_ROWS_TO_REUSE || recent->rows != rows || recent->product != query->product ||
        fabs(gp_level_variance(&gp->level, recent->time) - gp->pairs.level) > REUSE_LOCAL_SHARE * scales[GP_NOISE])
        return false;
    const double shift =
        kernels()->squared_distance(gp->point, recent->point, padded(gp->read.count)) * sensitivity(scales);
    const double waited = fabs(duration_seconds(query->time - recent->time));
    const double age = waited / scales[GP_DRIFT_TIME] * drift_pace(gp, MIN(query->time, recent->time));
    /* However fast a drift is, it can change the variance only in proportion to its own size. */
    const double drift = scales[GP_DRIFT] * age * age * fmin(scales[GP_DRIFT] / scales[GP_NOISE], 1);
    const double local = 2 * scales[GP_LOCAL] * waited / scales[GP_LOCAL_TIME];
    return shift / REUSE_FEATURE_SHARE + drift / REUSE_DRIFT_SHARE + local / REUSE_LOCAL_SHARE < recent->variance;
}

static double variance_of(Gp *gp, const ModelQuery *query, size_t rows, DeviationEffort effort) {
    KnownVariance *recent = &gp->recent;
    if (effort != DEVIATION_RECENT)
        return effort == DEVIATION_EXACT ? posterior_variance(gp, query->product, rows) : (double)NAN;
    if (!may_reuse_variance(gp, query, rows)) {
        *recent = (KnownVariance){rows, query->time, query->product, recent->point,
                                  posterior_variance(gp, query->product, rows)};
        memcpy(recent->point, gp->point, gp->read.count * sizeof(float));
    }
    return recent->variance;
}

GpPrediction gp_predict(Gp *gp, const ModelQuery *query, Time known_at, DeviationEffort effort) {
    size_t rows = gp->count;
    while (rows && gp->reported[rows - 1] > known_at)
        rows--;
    const size_t product = find_product(gp, query->product);
    take_query(gp, query);
    GpPrediction prediction = mean_with(gp, weights_for(gp, rows), product);
    if (gp->scaler->view == GP_SMOOTH && rows > gp->first_weights.rows)
        prediction.update = prediction.value - mean_with(gp, &gp->first_weights, product).value;
    const double unit = gp->scaler->target_deviation, variance = unit * unit * variance_of(gp, query, rows, effort);
    prediction.deviation = sqrt(variance);
    if (!gp->scaler->rooted)
        return prediction;
    /* The mean and deviation of the square of a normal variable. */
    const double root = prediction.value;
    return (GpPrediction){.value = root * fabs(root) + (isnan(variance) ? 0 : variance),
                          .deviation = sqrt(4 * root * root * variance + 2 * variance * variance)};
}

void gp_slopes(Gp *gp, const ModelQuery *query, double *slopes) {
    const Kernels *loops = kernels();
    const GpScaler *scaler = gp->scaler;
    const Weights *weights = weights_for(gp, gp->count);
    take_query(gp, query);
    const double root = mean_with(gp, weights, find_product(gp, query->product)).value;
    const double unit = scaler->target_deviation * (scaler->rooted ? 2 * fabs(root) : 1);
    AUTO_FREE float *dual = floats_zeroed(gp->count), *by_distance = floats_zeroed(gp->count);
    for (size_t row = 0; row < gp->count; row++)
        dual[row] = (float)weights->dual[row];
    double by_scale[GP_SCALE_COUNT] = {0}, by_norm = 0;
    loops->gp_slopes(&gp->pairs, dual, by_scale, by_distance);
    for (size_t row = 0; row < gp->count; row++)
        by_norm += by_distance[row];
    float along_components[MOST_COMPONENTS] = {0};
    for (size_t i = 0; i < gp->components.count; i++)
        along_components[i] = loops->float_dot(column_at(&gp->components, i), by_distance, padded(gp->count));
    memset(slopes, 0, layout_width(&scaler->layout) * sizeof *slopes);
    for (size_t i = 0; i < gp->read.count; i++) {
        const size_t feature = gp->read.items[i];
        const double towards_rows =
            gp->directions
                ? loops->float_dot(gp->directions + i * gp->components.count, along_components, gp->components.count)
                : loops->float_dot(column_at(&gp->points, i), by_distance, padded(gp->count));
        const double slope = weights->primal[i] + 2 * (by_norm * gp->point[i] - towards_rows);
        slopes[feature] = unit * slope * gp->gains[i] * scaler->gains[feature];
    }
}
