/* Chooses a covariance by its posterior: the rows' marginal likelihood times the coordinates' prior. Long records are
 * cut into blocks taken as independent, which costs little accuracy and makes the time linear in the rows.
 *
 * A block's cost is y' inverse(K) y / 2 + log |L|. Its slope along K is (inverse(K) - w w') / 2, where w = inverse(K)
 * y. */
#include "models/columns.h"
#include "models/gp/covariance.h"
#include "models/lbfgs.h"
#include "models/linear_algebra.h"

enum { BLOCK_ROWS = 340, STRIP_ROWS = 48 };

/* Tuning goes on from where it stopped, so a long record, where each evaluation is dear, gets few at a time. */
enum { ROW_EVALUATIONS = 12000, FEWEST_EVALUATIONS = 12, MOST_EVALUATIONS = 40 };

/* With this many rows, the prior's variance is half of its full size. */
enum { ROWS_TO_TRUST = 100 };

typedef struct {
    const Observation *observations;
    FloatColumns standard;
    double *targets, *times;
    float *levels;
} Block;

typedef struct {
    GpParameters *parameters; /* of the evaluation in progress, as is all below `blocks` */
    ARRAY(Block) blocks;
    double by_scale[GP_SCALE_COUNT], *by_relevance;
    GpPairs pairs;
    FloatColumns points, gathered; /* the weighted features; the same times `dots` */
    FloatColumns dots;             /* row a of the lower triangle is column a. Later, the cost's slopes along them */
    float *norms, *by_norm, *first_row, *second_row;
    double *factor, *inverse, *dual;
} Search;

static Block block_create(const GpScaler *scaler, const TrainingRows *rows) {
    const GpLevel level = gp_level_of(rows, 0);
    const size_t width = layout_width(&rows->layout);
    const Block block = {rows->observations, float_columns_create(rows->count, width), NEW(double, rows->count),
                         NEW(double, padded(rows->count)), floats_zeroed(rows->count)};
    AUTO_FREE double *standard = NEW(double, width);
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        gp_scale_features(scaler, &query, NULL, width, standard);
        for (size_t i = 0; i < width; i++)
            column_at(&block.standard, i)[row] = (float)standard[i];
        block.targets[row] = gp_scale_target(scaler, rows->observations[row].value);
        block.times[row] = gp_seconds(query.time);
        block.levels[row] = (float)gp_level_variance(&level, query.time);
    }
    return block;
}

static void fill_dots(Search *search, const Block *block, const double *relevances) {
    const FloatColumns *points = &search->points;
    const size_t count = block->standard.rows;
    memset(points->values, 0, points->count * points->stride * sizeof(float));
    for (size_t i = 0; i < points->count; i++)
        kernels()->add_scaled_floats(column_at(points, i), (float)sqrt(relevances[i]), column_at(&block->standard, i),
                                     padded(count));
    for (size_t first = 0; first < count; first += STRIP_ROWS) {
        const FloatFactor strip = {points->values + first, MIN(STRIP_ROWS, count - first), points->count, 1,
                                   points->stride};
        kernels()->float_product(&strip, points->values, points->stride, first + strip.rows,
                                 column_at(&search->dots, first), search->dots.stride);
    }
    for (size_t a = 0; a < count; a++)
        search->norms[a] = column_at(&search->dots, a)[a];
}

/* Row `a` with each earlier one. */
static const GpPairs *pairs_of(Search *search, const Block *block, size_t a) {
    GpPairs *pairs = &search->pairs;
    pairs->count = a;
    pairs->norm = search->norms[a];
    pairs->norms = search->norms;
    pairs->level = block->levels[a];
    pairs->levels = block->levels;
    pairs->dots = column_at(&search->dots, a);
    kernels()->gp_ages(pairs, block->times, block->times[a]);
    return pairs;
}

static void fill_covariance(Search *search, const Block *block) {
    const double *scales = search->pairs.scales;
    const size_t count = block->standard.rows;
    float *curve = search->first_row, *drift = search->second_row;
    for (size_t a = 0; a < count; a++) {
        const GpPairs *pairs = pairs_of(search, block, a);
        const ProductId product = block->observations[a].product;
        kernels()->gp_terms(pairs, curve, drift);
        double *row = search->factor + a * count;
        for (size_t b = 0; b < a; b++)
            row[b] = 1 + scales[GP_LINEAR] * pairs->dots[b] + (curve[b] + drift[b]) +
                     scales[GP_OFFSET] * (block->observations[b].product == product);
        row[a] = gp_prior_variance(scales, pairs->norm, scales[GP_OFFSET]) + block->levels[a];
    }
}

/* Adds row a's slopes along the scales and the norms, and replaces its dot products by the slopes along them. */
static void add_row_slopes(Search *search, const Block *block, size_t a) {
    static const GpScale on_diagonal[] = {GP_CURVE, GP_DRIFT, GP_LOCAL, GP_OFFSET, GP_NOISE};
    const double *scales = search->pairs.scales, *dual = search->dual;
    const double *inverse = search->inverse + a * block->standard.rows;
    float *weights = search->first_row, *by_distance = search->second_row, *dots = column_at(&search->dots, a);
    const ProductId product = block->observations[a].product;
    double same_product = 0;
    for (size_t b = 0; b < a; b++) {
        const double weight = inverse[b] - dual[a] * dual[b];
        weights[b] = (float)weight;
        same_product += weight * (block->observations[b].product == product);
    }
    memset(weights + a, 0, (padded(a) - a) * sizeof *weights);
    search->by_scale[GP_OFFSET] += same_product * scales[GP_OFFSET];
    kernels()->gp_slopes(pairs_of(search, block, a), weights, search->by_scale, by_distance);

    memset(dots, 0, search->dots.stride * sizeof *dots);
    kernels()->add_scaled_floats(dots, (float)scales[GP_LINEAR], weights, padded(a));
    kernels()->add_scaled_floats(dots, -2, by_distance, padded(a));
    kernels()->add_scaled_floats(search->by_norm, 1, by_distance, padded(a));

    const double own = (inverse[a] - dual[a] * dual[a]) / 2;
    for (size_t i = 0; i < COUNT_OF(on_diagonal); i++)
        search->by_scale[on_diagonal[i]] += own * scales[on_diagonal[i]];
    search->by_scale[GP_LINEAR] += own * scales[GP_LINEAR] * search->norms[a];
    double by_own_norm = own * scales[GP_LINEAR];
    for (size_t b = 0; b < a; b++)
        by_own_norm += by_distance[b];
    search->by_norm[a] = (float)by_own_norm;
}

/* With S the slopes along the dot products, norms on its diagonal, a feature's column c adds c' S c to its slope. */
static void add_slopes(Search *search, const Block *block) {
    const FloatColumns *points = &search->points, *dots = &search->dots, *gathered = &search->gathered;
    const size_t count = block->standard.rows;
    memset(search->by_norm, 0, padded(count) * sizeof(float));
    for (size_t a = 0; a < count; a++)
        add_row_slopes(search, block, a);
    for (size_t a = 0; a < count; a++)
        column_at(dots, a)[a] = search->by_norm[a];
    for (size_t first = 0; first < count; first += STRIP_ROWS) {
        const FloatFactor below = {points->values + first, points->count, count - first, points->stride, 1};
        kernels()->float_product(&below, column_at(dots, first) + first, dots->stride, MIN(STRIP_ROWS, count - first),
                                 gathered->values + first, gathered->stride);
    }
    for (size_t i = 0; i < points->count; i++)
        search->by_relevance[i] += kernels()->float_dot(column_at(points, i), column_at(gathered, i), padded(count));
}

/* The negative log likelihood; adds its slopes. */
static double block_cost(Search *search, const Block *block, const GpCovariance *covariance) {
    const size_t count = block->standard.rows;
    fill_dots(search, block, covariance->relevances);
    fill_covariance(search, block);
    if (!cholesky_factor(search->factor, count, count))
        return INFINITY;
    memcpy(search->dual, block->targets, count * sizeof(double));
    cholesky_solve(search->factor, count, count, search->dual);
    cholesky_inverse(search->factor, count, count, search->inverse);
    add_slopes(search, block);
    double cost = vector_dot(search->dual, block->targets, count) / 2;
    for (size_t a = 0; a < count; a++)
        cost += log(search->factor[a * count + a]);
    return cost;
}

static double posterior_cost(void *context, const float *coordinates, float *gradient) {
    Search *search = context;
    GpParameters *parameters = search->parameters;
    double cost = 0;
    for (size_t i = 0; i < parameters->count; i++) {
        if (!(fabsf(coordinates[i]) < GP_FURTHEST_COORDINATE))
            return INFINITY;
        parameters->coordinates[i] = coordinates[i];
        cost += (double)coordinates[i] * coordinates[i] / 2;
    }
    AUTO_FREE GpCovariance *covariance = gp_covariance(parameters);
    search->pairs.scales = covariance->scales;
    memset(search->by_scale, 0, sizeof search->by_scale);
    memset(search->by_relevance, 0, search->points.count * sizeof(double));
    for (size_t i = 0; i < search->blocks.count && isfinite(cost); i++)
        cost += block_cost(search, &search->blocks.items[i], covariance);
    AUTO_FREE double *slopes = NEW(double, parameters->count);
    gp_coordinate_slopes(parameters, search->by_scale, search->by_relevance, slopes);
    for (size_t i = 0; i < parameters->count; i++)
        gradient[i] = (float)slopes[i] + coordinates[i];
    return cost;
}

static Search *search_create(GpView view, const TrainingRows *rows, const GpParameters *parameters) {
    const size_t blocks = (rows->count + BLOCK_ROWS - 1) / BLOCK_ROWS, most = (rows->count + blocks - 1) / blocks;
    const size_t width = layout_width(&rows->layout), size = padded(most);
    float *vectors = floats_zeroed(4 * size);
    Search *search = NEW(Search, 1);
    *search = (Search){.parameters = gp_parameters_copy(parameters),
                       .by_relevance = NEW(double, width),
                       .pairs = gp_pairs_create(NULL, most),
                       .points = float_columns_create(most, width),
                       .gathered = float_columns_create(most, width),
                       .dots = float_columns_create(most, most),
                       .norms = vectors,
                       .by_norm = vectors + size,
                       .first_row = vectors + 2 * size,
                       .second_row = vectors + 3 * size,
                       .factor = NEW(double, (most * most)),
                       .inverse = NEW(double, (most * most)),
                       .dual = NEW(double, most)};
    AUTO(GpScaler) scaler = gp_scaler_create(view, rows);
    for (size_t i = 0; i < blocks; i++) {
        const size_t first = rows->count * i / blocks;
        const TrainingRows slice = training_rows_slice(rows, first, rows->count * (i + 1) / blocks - first);
        PUSH(search->blocks, block_create(scaler, &slice));
    }
    return search;
}

static void search_destroy(Search *search) {
    for (const Block *block = search->blocks.items; block < search->blocks.items + search->blocks.count; block++) {
        free(block->standard.values);
        free(block->targets);
        free(block->times);
        free(block->levels);
    }
    void *const owned[] = {search->parameters,      search->blocks.items,  search->by_relevance,
                           search->pairs.drift_age, search->points.values, search->gathered.values,
                           search->dots.values,     search->norms,         search->factor,
                           search->inverse,         search->dual,          search};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}
DEFINE_AUTO(Search, search_destroy)

double gp_cost(GpView view, const TrainingRows *rows, const GpParameters *parameters, float *gradient) {
    AUTO(Search) search = search_create(view, rows, parameters);
    return posterior_cost(search, parameters->coordinates, gradient);
}

/* In seconds; 1 for rows without times. */
static double usual_gap(const TrainingRows *rows) {
    AUTO_FREE double *times = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        times[row] = gp_seconds(rows->observations[row].time);
    const double gap = median_gap_of(times, rows->count);
    return gap > 0 ? gap : 1;
}

void gp_tune(GpView view, const TrainingRows *rows, bool tuned_before, GpParameters *parameters) {
    static const LbfgsRules rules = {.memory = LBFGS_MOST_MEMORY, .longest_step = 3, .least_gain = 1e-3};
    parameters->gap = usual_gap(rows);
    parameters->walk = GP_WALK;
    /* The most probable covariance overfits few rows, where the mean of the probable ones would stay near the prior. */
    parameters->spread = sqrt((double)rows->count / (double)(rows->count + ROWS_TO_TRUST));
    AUTO(Search) search = search_create(view, rows, parameters);
    AUTO(Lbfgs) descent = lbfgs_create(&rules, parameters->count, posterior_cost, search);
    const size_t evaluations = CLAMP(ROW_EVALUATIONS / rows->count, FEWEST_EVALUATIONS, MOST_EVALUATIONS);
    size_t left = (tuned_before ? evaluations : 2 * evaluations) - 1;
    lbfgs_start(descent, parameters->coordinates);
    while (isfinite(lbfgs_value(descent)) && lbfgs_step(descent, &left))
        memcpy(parameters->coordinates, lbfgs_point(descent), parameters->count * sizeof(float));
}
