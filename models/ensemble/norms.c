#include <math.h>

#include "models/ensemble/norms_private.h"

/* In deviations within a product: a departure that its own scatter does not explain. */
#define OUTLYING 4.0

/* The inputs are another product's if so many are outlying, and that product leaves only this share unexplained. One
 * input alone could be a fault that happens to match. */
enum { FEWEST_OUTLYING = 3 };
#define UNEXPLAINED_SHARE 0.1

/* At a changeover each station takes up the new product in its own time. An input that has leapt this far, to another
 * product's usual value, is believed only once it shows in the window that ends this many steps back. */
#define LEAP 8.0
#define STEPS_TO_LAST 2.0

/* Nothing that is a divisor or has a power taken counts as less than this share of the average. */
#define LEAST_SHARE 0.05

Norms *norms_empty(const FeatureLayout *layout) {
    return COPY(&((Norms){.layout = *layout}), 1);
}

static ProductNorm product_norm_create(const Norms *norms) {
    double *space = NEW(double, 2 * norms->inputs.count + 1);
    return (ProductNorm){.usual = space, .gains = space + norms->inputs.count};
}

void norms_reserve(Norms *norms) {
    norms->unknown = product_norm_create(norms);
    norms->departures = NEW(double, norms->inputs.count + 1);
}

static void set_gains(const Norms *norms, ProductNorm *product) {
    for (size_t i = 0; i < norms->inputs.count; i++) {
        const RecipeInput *input = &norms->inputs.items[i];
        const double usual = fmax(product->usual[i], LEAST_SHARE * input->mean);
        product->gains[i] = (input->multiplied ? input->mean / usual : 1) / input->within;
    }
}

void norms_add_product(Norms *norms, ProductId id, double level, double mean, const double *usual) {
    ProductNorm product = product_norm_create(norms);
    product.id = id;
    product.level = level;
    product.mean = mean;
    memcpy(product.usual, usual, norms->inputs.count * sizeof *usual);
    set_gains(norms, &product);
    PUSH(norms->products, product);
}

void norms_destroy(Norms *norms) {
    if (!norms)
        return;
    for (size_t i = 0; i < norms->products.count; i++)
        free(norms->products.items[i].usual);
    free(norms->products.items);
    free(norms->inputs.items);
    free(norms->expected.items);
    free(norms->unknown.usual);
    free(norms->departures);
    free(norms);
}

bool norms_alike(const Norms *a, const Norms *b) {
    return a && b ? (a->power > 0) == (b->power > 0) : a == b;
}

double target_to_departure(TargetNorm norm, double value) {
    return (norm.power > 0 ? (pow(fmax(value / norm.scale, LEAST_SHARE), norm.power) - 1) / norm.power : value) -
           norm.level;
}

double target_from_departure(TargetNorm norm, double departure) {
    const double whole = norm.level + departure;
    return norm.power > 0 ? norm.scale * pow(MAX(0, 1 + norm.power * whole), 1 / norm.power) : whole;
}

double target_unit(TargetNorm norm, double value) {
    return norm.power > 0 ? norm.scale * pow(fmax(value / norm.scale, LEAST_SHARE), 1 - norm.power) : 1;
}

static TargetNorm target_norm(const Norms *norms, double level) {
    const double power = norms->power;
    return (TargetNorm){power, exp(norms->mean), power > 0 ? expm1(power * (level - norms->mean)) / power : level};
}

double usual_from_mean(const RecipeInput *input, double mean, double rows) {
    const double signal = input->between * input->between, chance = input->within * input->within / rows;
    return isfinite(mean) ? input->mean + (mean - input->mean) * signal / (signal + chance) : input->mean;
}

double level_from_limit(const Norms *norms, double limit) {
    return norms->mean + (limit > 0 ? norms->limit_slope * (log(limit) - norms->limit_mean) : 0);
}

const ProductNorm *nearest_product(const Norms *norms, const double *usual, ProductId except) {
    const ProductNorm *nearest = NULL;
    double least = INFINITY;
    for (size_t place = 0; norms->inputs.count && place < norms->products.count; place++) {
        const ProductNorm *product = &norms->products.items[place];
        double distance = 0;
        for (size_t i = 0; i < norms->inputs.count; i++)
            distance += pow((usual[i] - product->usual[i]) / norms->inputs.items[i].between, 2);
        if (product->id != except && !isnan(product->mean) && distance < least) {
            least = distance;
            nearest = product;
        }
    }
    return nearest;
}

static const ProductNorm *find_product(const Norms *norms, ProductId id) {
    for (size_t i = 0; i < norms->products.count; i++)
        if (norms->products.items[i].id == id)
            return &norms->products.items[i];
    return NULL;
}

static ExpectedProduct *find_expected(const Norms *norms, ProductId id) {
    for (size_t i = 0; i < norms->expected.count; i++)
        if (norms->expected.items[i].id == id)
            return &norms->expected.items[i];
    return NULL;
}

void norms_expect(Norms *norms, ProductId product, double limit) {
    if (!norms || find_product(norms, product))
        return;
    ExpectedProduct *known = find_expected(norms, product);
    if (known)
        known->limit = limit;
    else
        PUSH(norms->expected, (ExpectedProduct){product, limit});
}

/* With no row to go by, a product's inputs are taken to be at their usual values. */
static const ProductNorm *guess_product(Norms *norms, const ModelQuery *query) {
    ProductNorm *guess = &norms->unknown;
    for (size_t i = 0; i < norms->inputs.count; i++)
        guess->usual[i] = usual_from_mean(&norms->inputs.items[i], query->features[norms->inputs.items[i].index], 1);
    set_gains(norms, guess);
    const ProductNorm *nearest = nearest_product(norms, guess->usual, query->product);
    const ExpectedProduct *expected = find_expected(norms, query->product);
    const bool has_limit = expected && expected->limit > 0;
    guess->level = has_limit || !nearest ? level_from_limit(norms, has_limit ? expected->limit : 0) : nearest->level;
    if (nearest)
        guess->level += norms->kinship * (nearest->mean - nearest->level);
    /* The product tag has failed, so the material is most likely a known product. */
    return query->product == NO_PRODUCT && nearest ? nearest : guess;
}

void norms_adopt(Norms *norms, const double *features, const Observation *observation) {
    if (!norms || find_product(norms, observation->product))
        return;
    norms_expect(norms, observation->product, observation->limit);
    const ProductNorm *guess = guess_product(norms, &(ModelQuery){features, observation->time, observation->product});
    norms_add_product(norms, observation->product, guess->level, NAN, guess->usual);
}

TargetNorm norms_target(const Norms *norms, ProductId product) {
    const ProductNorm *known = norms ? find_product(norms, product) : NULL;
    return norms ? target_norm(norms, known ? known->level : norms->mean) : (TargetNorm){0};
}

/* In the same units as `departures`. */
static double step_between(const ProductNorm *from, const ProductNorm *to, size_t i) {
    return (to->usual[i] - from->usual[i]) * from->gains[i];
}

/* During a changeover, or under a wrong product code, the inputs lie on the way to another product's. That part of
 * the departures says nothing of the material, and is taken off. */
static bool discount_changeover(Norms *norms, const ProductNorm *own) {
    double *departures = norms->departures, total = 0, best = 0, share = 0;
    const ProductNorm *other = NULL;
    for (size_t i = 0; i < norms->inputs.count; i++)
        total += isnan(departures[i]) ? 0 : departures[i] * departures[i];
    for (const ProductNorm *to = norms->products.items; to < norms->products.items + norms->products.count; to++) {
        double along = 0, length = 0;
        for (size_t i = 0; i < norms->inputs.count; i++) {
            const double step = isnan(departures[i]) ? 0 : step_between(own, to, i);
            along += isnan(departures[i]) ? 0 : step * departures[i];
            length += step * step;
        }
        const double part = along > 0 ? fmin(along / length, 1) : 0, explained = part * (2 * along - part * length);
        if (explained > best) {
            best = explained;
            share = part;
            other = to;
        }
    }
    if (!other || total - best > UNEXPLAINED_SHARE * total)
        return false;
    for (size_t i = 0; i < norms->inputs.count; i++)
        departures[i] -= share * step_between(own, other, i);
    return true;
}

static double departure_from(const Norms *norms, const ProductNorm *product, const double *window, size_t i) {
    return (window[norms->inputs.items[i].index] - product->usual[i]) * product->gains[i];
}

/* Of one window. Returns how many are outlying. */
static size_t find_departures(Norms *norms, const ProductNorm *product, const double *window) {
    size_t outlying = 0;
    for (size_t i = 0; i < norms->inputs.count; i++) {
        norms->departures[i] = departure_from(norms, product, window, i);
        outlying += fabs(norms->departures[i]) > OUTLYING;
    }
    return outlying;
}

static void write_departures(const Norms *norms, double *window) {
    for (size_t i = 0; i < norms->inputs.count; i++) {
        const RecipeInput *input = &norms->inputs.items[i];
        window[input->index] = input->mean + norms->departures[i] * input->within;
    }
}

static size_t furthest_input(const Norms *norms) {
    size_t furthest = 0;
    for (size_t i = 1; i < norms->inputs.count; i++)
        furthest = fabs(norms->departures[i]) > fmax(fabs(norms->departures[furthest]), 0) ? i : furthest;
    return norms->inputs.items[furthest].index;
}

/* Whether the window is outlying in an input whose current value is not. It then holds the product before. */
static bool reaches_over_changeover(const Norms *norms, const double *current) {
    for (size_t i = 0; i < norms->inputs.count; i++) {
        const RecipeInput *input = &norms->inputs.items[i];
        const double now = current[input->index] - input->mean, then = norms->departures[i] * input->within;
        if (fabs(then - now) > OUTLYING * input->within && fabs(then) > fabs(now))
            return true;
    }
    return false;
}

/* NULL if there are no windows. */
static const double *lasting_window(const Norms *norms, const double *features) {
    const FeatureLayout *layout = &norms->layout;
    double steps = 0;
    for (size_t window = 1; window < layout->windows; window++)
        if ((steps += layout->widths[window]) >= STEPS_TO_LAST)
            return features + window * layout->inputs;
    return NULL;
}

/* Whether the window shows the same leap, and not because it holds the product before, as its other inputs would tell.
 */
static bool leap_has_lasted(const Norms *norms, const ProductNorm *own, const double *window, size_t leapt) {
    for (size_t i = 0; i < norms->inputs.count; i++)
        if (fabs(departure_from(norms, own, window, i)) > LEAP && fabs(norms->departures[i]) < OUTLYING)
            return false;
    return !(departure_from(norms, own, window, leapt) / norms->departures[leapt] < 0.5);
}

/* Returns the last input that it discounted, or NONE. */
static size_t discount_leaps(Norms *norms, const ProductNorm *own, const double *features) {
    const double *window = lasting_window(norms, features);
    size_t discounted = NONE;
    for (size_t i = 0; window && i < norms->inputs.count; i++) {
        if (!(fabs(norms->departures[i]) > LEAP) || leap_has_lasted(norms, own, window, i))
            continue;
        for (size_t other = 0; other < norms->products.count; other++) {
            const double departure = departure_from(norms, &norms->products.items[other], features, i);
            if (fabs(departure) < fmin(OUTLYING, fabs(norms->departures[i]))) {
                norms->departures[i] = departure;
                discounted = norms->inputs.items[i].index;
            }
        }
    }
    return discounted;
}

QueryNorm norms_apply(Norms *norms, const ModelQuery *query, size_t width, double *features) {
    memcpy(features, query->features, width * sizeof *features);
    if (!norms)
        return (QueryNorm){.far_input = NONE};
    const ProductNorm *known = find_product(norms, query->product);
    const ProductNorm *product = known ? known : guess_product(norms, query);
    QueryNorm norm = {target_norm(norms, product->level), NONE};
    if (find_departures(norms, product, features) >= FEWEST_OUTLYING) {
        const size_t furthest = furthest_input(norms);
        norm.far_input = discount_changeover(norms, product) ? furthest : NONE;
    }
    if (norm.far_input == NONE)
        norm.far_input = discount_leaps(norms, product, features);
    write_departures(norms, features);
    for (double *window = features + norms->layout.inputs; window < features + width; window += norms->layout.inputs) {
        find_departures(norms, product, window);
        write_departures(norms, window);
        if (reaches_over_changeover(norms, features))
            for (size_t i = 0; i < norms->inputs.count; i++)
                window[norms->inputs.items[i].index] = features[norms->inputs.items[i].index];
    }
    return norm;
}

TrainingRows *norms_apply_to_rows(Norms *norms, const TrainingRows *rows) {
    TrainingRows *departures = training_rows_copy(rows, NULL);
    for (size_t row = 0; norms && row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        norms_adopt(norms, query.features, &rows->observations[row]);
        const QueryNorm norm = norms_apply(norms, &query, layout_width(&rows->layout), row_features(departures, row));
        departures->observations[row].value = target_to_departure(norm.target, rows->observations[row].value);
    }
    return departures;
}
