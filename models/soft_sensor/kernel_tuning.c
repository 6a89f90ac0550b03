/* Chooses a kernel by its posterior: the rows' marginal likelihood times the coordinates' prior. Long records are cut
 * into blocks taken as independent, which costs little accuracy and makes the time linear in the rows. */
#include "models/linear_algebra.h"
#include "models/soft_sensor/columns.h"
#include "models/soft_sensor/kernel.h"
#include "models/soft_sensor/minimize.h"

enum { BLOCK_ROWS = 340 };

typedef struct {
    size_t count;
    double *columns; /* standard features, one after another */
    double *targets, *times, *products;
} Block;

typedef struct {
    const Layout *layout;
    const KernelTuning *tuning;
    ARRAY(Block) blocks;

    /* Of the evaluation in hand. */
    const Kernel *kernel;
    double by_scale[SCALE_COUNT], *by_weight;
    double *weighted, *dots, *factor, *inverse, *solution, *norms, *pulls, *age_space;
} Search;

static Block block_create(const Lens *lens, const Dataset *rows) {
    const size_t count = rows->rows, width = rows->inputs;
    const Block block = {count, NEW(double, count *width), NEW(double, count), NEW(double, count), NEW(double, count)};
    AUTO_FREE double *standard = NEW(double, width);
    for (size_t row = 0; row < count; row++) {
        const Verified *result = &evidence_results(rows)[row];
        lens_features(lens, rows->x + row * width, standard);
        for (size_t i = 0; i < width; i++)
            block.columns[i * count + row] = standard[i];
        block.targets[row] = lens_target(lens, result->value);
        block.times[row] = result->time;
        block.products[row] = result->product;
    }
    return block;
}

EVERY_WIDTH static void fill_row(const Search *search, const Block *block, size_t a) {
    const double *scales = search->kernel->scales, *products = block->products, *norms = search->norms;
    const double *dots = search->dots + a * block->count;
    const Ages ages = kernel_ages(search->kernel, block->times, a, block->times[a], search->age_space);
    const double offset = scales[OFFSET];
    double *row = search->factor + a * block->count;
#pragma omp simd
    for (size_t b = 0; b < a; b++) {
        const Terms terms = kernel_terms(scales, dots[b], fabs(norms[a] + norms[b] - 2 * dots[b]), &ages, b);
        row[b] = terms_steady(terms) + terms.wander + terms.regime + (products[a] == products[b] ? offset : 0);
    }
    row[a] = kernel_variance(search->kernel, norms[a]) + offset;
}

static void fill_covariance(const Search *search, const Block *block) {
    const size_t count = block->count, width = layout_features(search->layout);
    memset(search->weighted, 0, count * width * sizeof(double));
    for (size_t i = 0; i < width; i++)
        vector_add_scaled(search->weighted + i * count, sqrt(search->kernel->weights[i]), block->columns + i * count,
                          count);
    gram_matrix(search->weighted, width, count, search->dots);
    for (size_t a = 0; a < count; a++) {
        search->norms[a] = search->dots[a * count + a];
        fill_row(search, block, a);
    }
}

/* Adds the scales' slopes from row `a`, left of the diagonal, and leaves in `pulls` the cost's slopes along that row of
 * the dot products. A distance also holds two norms: the slopes along those gather in `by_norm`. */
EVERY_WIDTH static void add_row_slopes(Search *search, const Block *block, size_t a, double *by_norm) {
    const double *scales = search->kernel->scales, *products = block->products, *norms = search->norms;
    const double *dots = search->dots + a * block->count, *inverse = search->inverse + a * block->count;
    const double *solution = search->solution;
    double *pulls = search->pulls;
    const Ages ages = kernel_ages(search->kernel, block->times, a, block->times[a], search->age_space);
    double linear = 0, curve = 0, curve_rate = 0, wander = 0, wander_time = 0, regime = 0, regime_rate = 0;
    double regime_time = 0, offset = 0, norm = 0;
#pragma omp simd reduction(+ : linear, curve, curve_rate, wander, wander_time, regime, regime_rate, regime_time, offset, norm)
    for (size_t b = 0; b < a; b++) {
        const double slope = inverse[b] - solution[a] * solution[b], distance = fabs(norms[a] + norms[b] - 2 * dots[b]);
        const Terms terms = kernel_terms(scales, dots[b], distance, &ages, b);
        linear += slope * terms.linear;
        curve += slope * terms.curve;
        curve_rate += slope * terms.curve_slope * distance;
        wander += slope * terms.wander;
        wander_time += slope * ages.wander[b] * ages.wander[b] * ages.wander_fade[b];
        regime += slope * terms.regime;
        regime_rate += slope * terms.regime_slope * distance;
        regime_time += slope * terms.regime * ages.regime[b];
        offset += products[a] == products[b] ? slope : 0;
        const double by_distance = slope * (terms.curve_slope + terms.regime_slope);
        pulls[b] = slope * scales[LINEAR] - 2 * by_distance;
        by_norm[b] += by_distance;
        norm += by_distance;
    }
    by_norm[a] += norm;
    const double sums[SCALE_COUNT] = {[LINEAR] = linear,
                                      [CURVE] = curve,
                                      [CURVE_RATE] = curve_rate,
                                      [WANDER] = wander,
                                      [WANDER_TIME] = wander_time * scales[WANDER],
                                      [REGIME] = regime,
                                      [REGIME_RATE] = regime_rate,
                                      [REGIME_TIME] = regime_time,
                                      [OFFSET] = offset * scales[OFFSET]};
    vector_add_scaled(search->by_scale, 1, sums, SCALE_COUNT);
}

static void add_diagonal_slopes(Search *search, size_t count, size_t a, double *by_norm) {
    static const Scale constants[] = {CURVE, WANDER, REGIME, OFFSET, NOISE};
    const double *scales = search->kernel->scales;
    const double slope = (search->inverse[a * count + a] - search->solution[a] * search->solution[a]) / 2;
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        search->by_scale[constants[i]] += slope * scales[constants[i]];
    search->by_scale[LINEAR] += slope * scales[LINEAR] * search->norms[a];
    by_norm[a] += slope * scales[LINEAR];
}

static void add_slopes(Search *search, const Block *block) {
    const size_t count = block->count, width = layout_features(search->layout);
    AUTO_FREE double *by_norm = NEW(double, count);
    for (size_t a = 0; a < count; a++) {
        add_row_slopes(search, block, a, by_norm);
        add_diagonal_slopes(search, count, a, by_norm);
        for (size_t i = 0; i < width; i++) {
            const double *column = search->weighted + i * count;
            search->by_weight[i] += column[a] * vector_dot(search->pulls, column, a);
        }
    }
    for (size_t i = 0; i < width; i++) {
        const double *column = search->weighted + i * count;
        for (size_t a = 0; a < count; a++)
            search->by_weight[i] += by_norm[a] * column[a] * column[a];
    }
}

/* The negative log likelihood; adds its slopes. */
static double block_cost(Search *search, const Block *block) {
    const size_t count = block->count;
    fill_covariance(search, block);
    if (!cholesky_factor(search->factor, count, count))
        return INFINITY;
    memcpy(search->solution, block->targets, count * sizeof(double));
    cholesky_solve(search->factor, count, count, search->solution);
    cholesky_inverse(search->factor, count, count, search->inverse);
    add_slopes(search, block);
    double cost = vector_dot(search->solution, block->targets, count) / 2;
    for (size_t a = 0; a < count; a++)
        cost += log(search->factor[a * count + a]);
    return cost;
}

static double posterior_cost(void *context, const double *coordinates, double *gradient) {
    Search *search = context;
    const size_t count = kernel_coordinate_count(search->layout);
    for (size_t i = 0; i < count; i++)
        if (!(fabs(coordinates[i]) < FURTHEST_COORDINATE))
            return INFINITY;
    KernelTuning tuning = *search->tuning;
    tuning.coordinates = (double *)coordinates;
    AUTO_FREE Kernel *kernel = kernel_create(search->layout, &tuning);
    search->kernel = kernel;
    memset(search->by_scale, 0, sizeof search->by_scale);
    memset(search->by_weight, 0, layout_features(search->layout) * sizeof(double));
    double cost = vector_dot(coordinates, coordinates, count) / 2;
    for (size_t i = 0; i < search->blocks.count && isfinite(cost); i++)
        cost += block_cost(search, &search->blocks.items[i]);
    kernel_pull_back(search->layout, &tuning, search->by_scale, search->by_weight, gradient);
    vector_add_scaled(gradient, 1, coordinates, count);
    return cost;
}

static void cut_into_blocks(Search *search, View view, const Dataset *rows) {
    AUTO(Lens) lens = lens_create(search->layout, view, rows);
    const size_t blocks = (rows->rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    for (size_t i = 0; i < blocks; i++) {
        const size_t first = rows->rows * i / blocks;
        const Dataset slice = dataset_slice(rows, first, rows->rows * (i + 1) / blocks - first);
        PUSH(search->blocks, block_create(lens, &slice));
    }
}

static Search *search_create(const Layout *layout, View view, const Dataset *rows, const KernelTuning *tuning) {
    const size_t most = MIN(rows->rows, BLOCK_ROWS), width = layout_features(layout);
    Search *search = NEW(Search, 1);
    *search = (Search){.layout = layout,
                       .tuning = tuning,
                       .by_weight = NEW(double, width),
                       .weighted = NEW(double, (most * width)),
                       .dots = NEW(double, (most * most)),
                       .factor = NEW(double, (most * most)),
                       .inverse = NEW(double, (most * most)),
                       .solution = NEW(double, most),
                       .norms = NEW(double, most),
                       .pulls = NEW(double, most),
                       .age_space = NEW(double, 4 * most)};
    cut_into_blocks(search, view, rows);
    return search;
}

static void search_destroy(Search *search) {
    for (size_t i = 0; i < search->blocks.count; i++) {
        const Block *block = &search->blocks.items[i];
        free(block->columns);
        free(block->targets);
        free(block->times);
        free(block->products);
    }
    void *const owned[] = {
        search->blocks.items, search->by_weight, search->weighted, search->dots,      search->factor, search->inverse,
        search->solution,     search->norms,     search->pulls,    search->age_space, search};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}
DEFINE_AUTO(Search, search_destroy)

double kernel_cost(const Layout *layout, View view, const Dataset *rows, const KernelTuning *tuning, double *gradient) {
    AUTO(Search) search = search_create(layout, view, rows, tuning);
    return posterior_cost(search, tuning->coordinates, gradient);
}

void kernel_tune(const Layout *layout, View view, const Dataset *rows, size_t evaluations, KernelTuning *tuning) {
    AUTO(Search) search = search_create(layout, view, rows, tuning);
    minimize(posterior_cost, search, tuning->coordinates, kernel_coordinate_count(layout), evaluations);
}
