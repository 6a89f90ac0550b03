/* Finds the norms by a one-way analysis of variance of each input over the products, and stores them. */
#include <math.h>

#include "models/ensemble/norms_private.h"
#include "models/statistics.h"

/* Rows beyond each product's first. With fewer, the scatter within a product is not known. */
enum { FEWEST_REPEATS = 5 };

/* Rows of one run are alike, so they count as this many times fewer when products are told apart. */
#define ROWS_IN_A_RUN 4.0

/* A recipe input's scatter within a product is taken as at least this share of that between products. */
#define LEAST_WITHIN 1e-3

/* The power of a positive target is the chance that its effects add rather than multiply. The log odds start at this
 * much for multiplying where that matters, which is if it has limits or its products differ by this share, and else as
 * much against. */
#define PRIOR_ODDS 1.0
#define WIDE_LEVELS 0.1
#define LEAST_POWER 0.01

/* With more scatter than this share within a product, the mean of a transformed target would be too low. */
#define WIDEST_TRANSFORMED 0.25

/* Before any evidence a limit is in proportion to its product's level, as sure as by products whose logarithms of
 * limits have this sum of squares. */
#define LIMIT_PRIOR 0.01

typedef struct {
    const TrainingRows *rows;
    ARRAY(Observation) firsts; /* each product's first row */
    size_t *product_of;        /* for each row, a place in `firsts` */
    double *values;            /* for each row, of the column in hand */
    double *means, *counts;    /* for each product, likewise */
} Groups;

typedef struct {
    double mean, within, between; /* the last two are deviations */
} Variation;

static Groups groups_create(const TrainingRows *rows) {
    Groups groups = {.rows = rows,
                     .product_of = NEW(size_t, rows->count),
                     .values = NEW(double, rows->count),
                     .means = NEW(double, rows->count),
                     .counts = NEW(double, rows->count)};
    for (size_t row = 0; row < rows->count; row++) {
        size_t place = 0;
        while (place < groups.firsts.count && groups.firsts.items[place].product != rows->observations[row].product)
            place++;
        if (place == groups.firsts.count)
            PUSH(groups.firsts, rows->observations[row]);
        groups.firsts.items[place].limit = rows->observations[row].limit;
        groups.product_of[row] = place;
    }
    return groups;
}

static void groups_clear(Groups *groups) {
    free(groups->firsts.items);
    free(groups->product_of);
    free(groups->values);
    free(groups->means);
    free(groups->counts);
}

/* Of `values`; fills `means` and `counts`. */
static Variation analyse(Groups *groups) {
    const size_t rows = groups->rows->count, products = groups->firsts.count;
    memset(groups->means, 0, products * sizeof(double));
    memset(groups->counts, 0, products * sizeof(double));
    for (size_t row = 0; row < rows; row++)
        if (isfinite(groups->values[row])) {
            groups->means[groups->product_of[row]] += groups->values[row];
            groups->counts[groups->product_of[row]]++;
        }
    const double mean = mean_of(groups->values, rows);
    double known = 0, seen = 0, squared_counts = 0, between = 0, within = 0;
    for (size_t i = 0; i < products; i++) {
        const double count = groups->counts[i];
        groups->means[i] /= count;
        known += count;
        seen += count > 0;
        squared_counts += count * count;
        between += count > 0 ? count * pow(groups->means[i] - mean, 2) : 0;
    }
    for (size_t row = 0; row < rows; row++)
        if (isfinite(groups->values[row]))
            within += pow(groups->values[row] - groups->means[groups->product_of[row]], 2);
    within = known - seen >= FEWEST_REPEATS ? within / (known - seen) : (double)NAN;
    between = (between - ROWS_IN_A_RUN * within * (seen - 1)) / (known - squared_counts / known);
    return (Variation){mean, sqrt(within), between > 0 && seen > 1 ? sqrt(between) : 0};
}

typedef struct {
    double scatter;  /* of departures as shares of their product's mean */
    double evidence; /* the log likelihood by which those fit better than plain departures; NaN unless all means are
                        positive */
} Shares;

/* After analyse(). */
static Shares as_shares(const Groups *groups) {
    double squares = 0, shares = 0, logarithms = 0, count = 0, freedom = 0;
    for (size_t row = 0; row < groups->rows->count; row++) {
        const double mean = groups->means[groups->product_of[row]], rows = groups->counts[groups->product_of[row]];
        const double departure = groups->values[row] - mean;
        if (mean <= 0)
            return (Shares){NAN, NAN};
        if (isnan(departure) || rows < 2)
            continue;
        squares += departure * departure;
        shares += pow(departure / mean, 2);
        logarithms += log(mean);
        freedom += 1 - 1 / rows;
        count++;
    }
    return (Shares){sqrt(shares / freedom), count * log(squares / shares) / 2 - logarithms};
}

static Variation analyse_input(Groups *groups, size_t input) {
    for (size_t row = 0; row < groups->rows->count; row++)
        groups->values[row] = row_features(groups->rows, row)[input];
    return analyse(groups);
}

/* Returns each product's usual values, one product after another, with room for all inputs in each. */
static double *find_recipe_inputs(Norms *norms, Groups *groups) {
    const size_t inputs = norms->layout.inputs;
    double *usual = NEW(double, (groups->firsts.count * inputs));
    for (size_t index = 0; index < inputs; index++) {
        const Variation variation = analyse_input(groups, index);
        if (!(variation.between > variation.within) || variation.between < 1e-7 * fabs(variation.mean))
            continue;
        const Shares shares = as_shares(groups);
        const double within = shares.evidence > 0 ? shares.scatter * variation.mean : variation.within;
        const RecipeInput input = {index, variation.mean, fmax(within, LEAST_WITHIN * variation.between),
                                   variation.between, shares.evidence > 0};
        for (size_t i = 0; i < groups->firsts.count; i++)
            usual[i * inputs + norms->inputs.count] = usual_from_mean(&input, groups->means[i], groups->counts[i]);
        PUSH(norms->inputs, input);
    }
    return usual;
}

/* Leaves the target in `groups`; if it has a power, its logarithm. */
static Variation analyse_target(Norms *norms, Groups *groups) {
    const TrainingRows *rows = groups->rows;
    for (size_t row = 0; row < rows->count; row++)
        groups->values[row] = rows->observations[row].value;
    const Variation plain = analyse(groups);
    const Shares shares = as_shares(groups);
    bool matters = plain.between > WIDE_LEVELS * plain.mean;
    for (size_t i = 0; i < groups->firsts.count; i++)
        matters |= groups->firsts.items[i].limit > 0;
    if (extent_of(groups->values, rows->count).low > 0 && shares.scatter < WIDEST_TRANSFORMED)
        norms->power = fmax(1 / (1 + exp(shares.evidence + (matters ? PRIOR_ODDS : -PRIOR_ODDS))), LEAST_POWER);
    for (size_t row = 0; norms->power > 0 && row < rows->count; row++)
        groups->values[row] = log(groups->values[row]);
    return analyse(groups);
}

/* A mean of many rows is still off by the drift of its time. */
static double product_weight(const Groups *groups, size_t product) {
    return groups->counts[product] / (groups->counts[product] + 1);
}

static void fit_limits(Norms *norms, const Groups *groups) {
    double weights = 0, limits = 0, means = 0, squares = LIMIT_PRIOR, products = LIMIT_PRIOR;
    for (size_t i = 0; i < groups->firsts.count; i++)
        if (groups->firsts.items[i].limit > 0) {
            weights += product_weight(groups, i);
            limits += product_weight(groups, i) * log(groups->firsts.items[i].limit);
            means += product_weight(groups, i) * groups->means[i];
        }
    if (norms->power == 0 || !(weights > 0))
        return;
    norms->limit_mean = limits / weights;
    norms->mean = means / weights;
    for (size_t i = 0; i < groups->firsts.count; i++)
        if (groups->firsts.items[i].limit > 0) {
            const double limit = log(groups->firsts.items[i].limit) - norms->limit_mean;
            squares += product_weight(groups, i) * limit * limit;
            products += product_weight(groups, i) * limit * (groups->means[i] - norms->mean);
        }
    norms->limit_slope = CLAMP(products / squares, 0, 1);
}

/* Regresses each product's offset on its nearest one's. A few products that share nothing are added as a prior. */
static void fit_kinship(Norms *norms) {
    const double prior_products = 2;
    double squares = 0, products = 0;
    for (const ProductNorm *own = norms->products.items; own < norms->products.items + norms->products.count; own++) {
        const ProductNorm *nearest = nearest_product(norms, own->usual, own->id);
        const double offset = nearest ? nearest->mean - nearest->level : 0;
        squares += offset * offset;
        products += offset * (own->mean - own->level);
    }
    squares *= 1 + prior_products / (double)norms->products.count;
    norms->kinship = squares > 0 ? CLAMP(products / squares, 0, 1) : 0;
}

Norms *norms_create(const TrainingRows *rows) {
    __attribute__((cleanup(groups_clear))) Groups groups = groups_create(rows);
    const size_t products = groups.firsts.count;
    if (products < 2 || rows->count < products + FEWEST_REPEATS)
        return NULL;
    Norms *norms = norms_empty(&rows->layout);
    AUTO_FREE double *usual = find_recipe_inputs(norms, &groups);
    norms_reserve(norms);
    const double mean = analyse_target(norms, &groups).mean;
    /* Members take the root of a target that is never negative, so one without a power is left as it is. */
    norms->mean = norms->power > 0 ? mean : 0;
    fit_limits(norms, &groups);
    for (size_t i = 0; i < products; i++)
        norms_add_product(norms, groups.firsts.items[i].product, level_from_limit(norms, groups.firsts.items[i].limit),
                          groups.means[i] - (norms->power > 0 ? 0 : mean), usual + i * rows->layout.inputs);
    fit_kinship(norms);
    return norms;
}

json_t *norms_to_json(const Norms *norms) {
    if (!norms)
        return json_null();
    json_t *inputs = json_array(), *products = json_array();
    for (size_t i = 0; i < norms->inputs.count; i++) {
        const RecipeInput *input = &norms->inputs.items[i];
        json_array_append_new(inputs, json_pack("{sI sf sf sf sb}", "index", (json_int_t)input->index, "mean",
                                                input->mean, "within", input->within, "between", input->between,
                                                "multiplied", input->multiplied));
    }
    for (size_t i = 0; i < norms->products.count; i++) {
        const ProductNorm *each = &norms->products.items[i];
        json_array_append_new(products, json_pack("{sI sf so so}", "id", (json_int_t)each->id, "level", each->level,
                                                  "mean", json_from_number(each->mean), "usual",
                                                  json_from_numbers(each->usual, norms->inputs.count)));
    }
    return json_pack("{sf sf sf sf sf so so}", "power", norms->power, "mean", norms->mean, "limit_mean",
                     norms->limit_mean, "limit_slope", norms->limit_slope, "kinship", norms->kinship, "inputs", inputs,
                     "products", products);
}

static bool read_inputs(const json_t *list, Norms *norms) {
    bool sound = json_array_size(list) <= norms->layout.inputs;
    for (size_t i = 0; sound && i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        const RecipeInput input = {(size_t)json_get_integer(json, "index", -1), json_get_number(json, "mean"),
                                   json_get_number(json, "within"), json_get_number(json, "between"),
                                   json_get_flag(json, "multiplied")};
        sound = input.index < norms->layout.inputs && isfinite(input.mean) && input.within > 0 && input.between > 0 &&
                (input.mean > 0 || !input.multiplied);
        PUSH(norms->inputs, input);
    }
    return sound;
}

static bool read_products(const json_t *list, Norms *norms) {
    AUTO_FREE double *usual = NEW(double, norms->inputs.count + 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        const double level = json_get_number(json, "level");
        if (!isfinite(level) || !json_to_numbers(json_object_get(json, "usual"), usual, norms->inputs.count))
            return false;
        norms_add_product(norms, json_get_integer(json, "id", 0), level, json_get_number(json, "mean"), usual);
    }
    return true;
}

bool norms_from_json(const json_t *json, const FeatureLayout *layout, Norms **norms) {
    *norms = NULL;
    if (!json_is_object(json))
        return true;
    AUTO(Norms) read = norms_empty(layout);
    read->power = json_get_number(json, "power");
    read->mean = json_get_number(json, "mean");
    read->limit_mean = json_get_number(json, "limit_mean");
    read->limit_slope = json_get_number(json, "limit_slope");
    read->kinship = json_get_number(json, "kinship");
    if (!(read->power >= 0 && read->power <= 1) ||
        !isfinite(read->mean + read->limit_mean + read->limit_slope + read->kinship) ||
        !read_inputs(json_object_get(json, "inputs"), read))
        return false;
    norms_reserve(read);
    if (!read_products(json_object_get(json, "products"), read))
        return false;
    *norms = TAKE(read);
    return true;
}

Norms *norms_copy(const Norms *norms) {
    if (!norms)
        return NULL;
    AUTO(json_t) json = norms_to_json(norms);
    Norms *copy;
    norms_from_json(json, &norms->layout, &copy);
    return memory_check(copy);
}
