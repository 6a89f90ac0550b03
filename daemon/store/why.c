#include "daemon/store/why.h"

#include <math.h>

#include "daemon/engine/predictions.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/store/definitions/definitions.h"
#include "daemon/store/notes.h"
#include "daemon/store/past_model.h"
#include "daemon/store/rounds.h"
#include "daemon/store/samples.h"
#include "models/statistics.h"

enum { BEFORE, DURING, SPANS };

/* Frames are read on a grid of about this many to each span. */
enum { GRID_FRAMES = 1000 };

/* At each end, this share of an input's readings is drawn in, so that a glitch cannot move its mean. */
static const double TRIMMED = 0.01;

/* Asked this long after their rows, the models' bias by time is 0, so an estimate depends on the inputs alone. */
static const Duration TIMELESS = 20 * 365 * DAY;

typedef struct {
    size_t frames;
    double *features;             /* their mean */
    NumberList values, residuals; /* of its lab results; a residual is what the inputs leave of a value */
} ProductSpan;

typedef struct {
    Frame frame; /* names the product to the models */
    ProductSpan spans[SPANS];
    double *shares;
    double expected; /* the change that the inputs give; NaN if there is nothing to compare with */
} Product;

typedef struct {
    PastModel *model;
    WhyQuery query;
    ARRAY(Product) products; /* made during the period */
    size_t inputs;
} Comparison;

static void comparison_clear(Comparison *comparison) {
    for (Product *product = comparison->products.items; comparison->products.count--; product++) {
        for (size_t span = 0; span < SPANS; span++) {
            free(product->spans[span].features);
            free(product->spans[span].values.items);
            free(product->spans[span].residuals.items);
        }
        free(product->shares);
    }
    free(comparison->products.items);
    past_model_destroy(comparison->model);
}

static Product *find_product(const Comparison *comparison, ProductId id) {
    for (size_t i = 0; i < comparison->products.count; i++)
        if (product_named(comparison->products.items[i].frame.product) == id)
            return &comparison->products.items[i];
    return NULL;
}

static double trimmed_mean(double *values, size_t count) {
    const double low = quantile_of(values, count, TRIMMED), high = quantile_of(values, count, 1 - TRIMMED);
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] < low ? low : values[i] > high ? high : values[i];
    return mean_of(values, count);
}

static void average_frames(const PastModel *model, const FrameJob *job, const char *product, ProductSpan *span) {
    const size_t width = layout_width(&model->set->rows->layout);
    AUTO_FREE const Frame **own = NEW(const Frame *, job->count);
    for (size_t i = 0; i < job->count; i++)
        if (text_equal(job->frames[i].product, product) && past_model_admits(model, &job->frames[i]))
            own[span->frames++] = &job->frames[i];
    AUTO_FREE double *values = NEW(double, span->frames);
    span->features = NEW(double, width);
    for (size_t feature = 0; feature < width; feature++) {
        for (size_t i = 0; i < span->frames; i++)
            values[i] = own[i]->features[feature];
        span->features[feature] = trimmed_mean(values, span->frames);
    }
}

static double value_for(const Comparison *comparison, const Product *product, double *features) {
    Frame frame = product->frame;
    frame.features = features;
    return frame_value(comparison->model->predictor, &frame);
}

static Status read_span(Comparison *comparison, size_t span, Time from, Time to, Error *error) {
    const PastModel *model = comparison->model;
    const Duration period = model->config->monitors.items[model->monitor].period;
    AUTO(FrameJob) job = frame_job_create(model->monitor, &model->set->lags, 0);
    job->every = MAX(time_floor((to - from) / GRID_FRAMES, period), period);
    job->from = from;
    job->to = to;
    TRY(store_fill_frames(model->store, model->config, job, error));
    for (size_t i = 0; span == DURING && i < job->count; i++)
        if (past_model_admits(model, &job->frames[i]) &&
            !find_product(comparison, product_named(job->frames[i].product))) {
            Product product = {.frame = job->frames[i], .shares = NEW(double, comparison->inputs), .expected = NAN};
            product.frame.time += TIMELESS;
            product.frame.features = NULL;
            PUSH(comparison->products, product);
        }
    for (size_t i = 0; i < comparison->products.count; i++)
        average_frames(model, job, comparison->products.items[i].frame.product,
                       &comparison->products.items[i].spans[span]);
    AUTO(TrainingRows) results = NULL;
    TRY(past_model_results(model, from, to, &results, error));
    for (size_t row = 0; row < results->count; row++) {
        Product *product = find_product(comparison, results->observations[row].product);
        const double value = results->observations[row].value;
        const double residual =
            product ? value - value_for(comparison, product, row_features(results, row)) : (double)NAN;
        if (isnan(residual))
            continue;
        PUSH(product->spans[span].values, value);
        PUSH(product->spans[span].residuals, residual);
    }
    return OK;
}

static void attribute(const Comparison *comparison, Product *product) {
    const ProductSpan *before = &product->spans[BEFORE], *during = &product->spans[DURING];
    if (!before->frames)
        return;
    product->expected =
        value_for(comparison, product, during->features) - value_for(comparison, product, before->features);
    Frame frame = product->frame;
    frame.features = during->features;
    attribution_shares(comparison->model->attribution, &frame, before->features, product->shares);
}

/* How far the residuals moved, and the number of results that this is worth. */
typedef struct {
    double size, weight;
} ResidualShift;

static double list_mean(const NumberList *list) {
    return mean_of(list->items, list->count);
}

static ResidualShift residual_shift(const Product *product) {
    const NumberList *before = &product->spans[BEFORE].residuals, *during = &product->spans[DURING].residuals;
    return (ResidualShift){list_mean(during) - list_mean(before),
                           1 / (1 / (double)before->count + 1 / (double)during->count)};
}

/* Pooled over all products and both spans. */
static double residual_deviation(const Comparison *comparison) {
    double squares = 0, freedom = 0;
    for (size_t i = 0; i < comparison->products.count; i++)
        for (size_t span = 0; span < SPANS; span++) {
            const NumberList *list = &comparison->products.items[i].spans[span].residuals;
            if (list->count < 2)
                continue;
            squares += pow(deviation_of(list->items, list->count), 2) * (double)(list->count - 1);
            freedom += (double)(list->count - 1);
        }
    return sqrt(squares / freedom);
}

/* What is said of one product, or of all. */
typedef struct {
    double expected;
    ResidualShift shift;
    double *shares, *levels, *usual;
} Finding;

static json_t *finding_json(const Comparison *comparison, const Finding *finding) {
    double explained = 0;
    for (size_t i = 0; i < comparison->inputs; i++)
        explained += finding->shares[i];
    const bool tested = finding->shift.weight > 0 && !isnan(finding->expected);
    const double change = finding->expected + (tested ? finding->shift.size : 0);
    const double uncertainty = NORMAL_95TH_PERCENTILE * residual_deviation(comparison) / sqrt(finding->shift.weight);
    return json_pack(
        "{so so so so}", "change", json_from_number(change), "unexplained",
        json_from_number(tested ? change - explained : (double)NAN), "uncertainty",
        json_from_number(tested ? uncertainty : (double)NAN), "causes",
        attribution_list(comparison->model->attribution, finding->shares, finding->levels, finding->usual));
}

static json_t *product_json(const Comparison *comparison, const Product *product, double all_frames) {
    const ProductSpan *before = &product->spans[BEFORE], *during = &product->spans[DURING];
    json_t *json =
        json_pack("{so sf s{sI so sI so}}", "product", json_from_filled_text(product->frame.product), "share",
                  (double)during->frames / all_frames, "lab", "results", (json_int_t)during->values.count, "mean",
                  json_from_number(list_mean(&during->values)), "results_before", (json_int_t)before->values.count,
                  "mean_before", json_from_number(list_mean(&before->values)));
    const Finding finding = {product->expected, residual_shift(product), product->shares, during->features,
                             before->features};
    json_object_update_new(json, finding_json(comparison, &finding));
    return json;
}

/* Each product counts by its running time in the period, so a change in the mix of products is no change. */
static json_t *overall_json(const Comparison *comparison, double compared_frames) {
    const size_t inputs = comparison->inputs;
    AUTO_FREE double *shares = NEW(double, inputs), *levels = NEW(double, inputs), *usual = NEW(double, inputs);
    AUTO_FREE double *known = NEW(double, inputs);
    Finding all = {.shares = shares, .levels = levels, .usual = usual};
    for (size_t p = 0; p < comparison->products.count; p++) {
        const Product *product = &comparison->products.items[p];
        if (isnan(product->expected))
            continue;
        const double weight = (double)product->spans[DURING].frames / compared_frames;
        const double *before = product->spans[BEFORE].features, *during = product->spans[DURING].features;
        all.expected += weight * product->expected;
        for (size_t i = 0; i < inputs; i++)
            if (!isnan(before[i] + during[i])) {
                shares[i] += weight * product->shares[i];
                known[i] += weight;
                levels[i] += (during[i] - levels[i]) * weight / known[i];
                usual[i] += (before[i] - usual[i]) * weight / known[i];
            }
        const ResidualShift shift = residual_shift(product);
        all.shift.weight += shift.weight;
        if (shift.weight > 0)
            all.shift.size += (shift.size - all.shift.size) * shift.weight / all.shift.weight;
    }
    return finding_json(comparison, &all);
}

static int compare_products(const void *left, const void *right) {
    const Product *a = left, *b = right;
    const size_t x = a->spans[DURING].frames, y = b->spans[DURING].frames;
    return x != y ? (x < y) - (x > y) : strcmp(a->frame.product, b->frame.product);
}

typedef struct {
    const Config *config;
    const MonitorConfig *monitor;
    bool *used; /* for each tag */
    json_t *notes;
} NoteSearch;

/* A subject that the config does not know may be anything, so it is shown. */
static bool concerns(const NoteSearch *search, const char *subject) {
    const size_t tag = config_find_tag(search->config, subject), line = config_find_line(search->config, subject);
    const size_t monitor = config_find_monitor(search->config, subject), own_line = search->monitor->line;
    if (tag != NONE)
        return search->used[tag] || search->config->tags.items[tag].line == own_line;
    if (monitor != NONE)
        return search->config->monitors.items[monitor].line == own_line;
    return line == NONE || line == own_line;
}

static void take_note(void *context, const Note *note) {
    const NoteSearch *search = context;
    const bool undone = note->closed && note->kind != NOTE_LOSS;
    if (!undone && concerns(search, note->subject))
        json_array_append_new(search->notes, note_to_json(note));
}

static Status add_notes(const PastModel *model, Time from, Time to, json_t *why, Error *error) {
    const Config *config = model->config;
    AUTO_FREE bool *used = NEW(bool, config->tags.count);
    NoteSearch search = {config, &config->monitors.items[model->monitor], used, json_array()};
    mark_monitor_tags(config, search.monitor, used);
    mark_source_tags(config, used);
    json_object_set_new(why, "notes", search.notes);
    return store_notes(model->store, from, to, take_note, &search, error);
}

static json_t *verdict(const MonitorConfig *monitor, const json_t *why) {
    const double change = json_get_number(why, "change"), unexplained = json_get_number(why, "unexplained");
    const json_t *causes = json_object_get(why, "causes"), *first = NULL;
    for (size_t i = json_array_size(causes); i-- > 0;)
        if (json_get_number(json_array_get(causes, i), "effect") * change > 0)
            first = json_array_get(causes, i);
    AUTO_FREE char *cause = first
                                ? text_format("Of the inputs, %s accounts for most: %s.", json_get_text(first, "input"),
                                              number_rounded(fabs(json_get_number(first, "effect")), 2).text)
                                : text_copy("No input accounts for that.");
    const double uncertainty = json_get_number(why, "uncertainty");
    AUTO_FREE char *rest =
        isnan(unexplained + uncertainty) ? text_copy("There are too few lab results to check this.")
        : fabs(unexplained) <= uncertainty
            ? text_copy("The unexplained part is within the lab's scatter.")
            : text_format("The lab found it %s %s than the inputs explain: look for what no sensor sees.",
                          number_rounded(fabs(unexplained), 2).text, unexplained < 0 ? "lower" : "higher");
    AUTO_FREE char *text = text_format(
        "%s was %s%s%s %s than before. %s %s", monitor->name, number_rounded(fabs(change), 2).text,
        monitor->units ? " " : "", monitor->units ? monitor->units : "", change < 0 ? "lower" : "higher", cause, rest);
    return json_from_text(text);
}

static Status load_model(Store *store, const Config *config, size_t index, PastModel **model, int *number,
                         Error *error) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    if (monitor->kind != MONITOR_LAB)
        return refuse(error, "%s is measured, not tested in the lab: see `millwatch explain` and `millwatch baseline`",
                      monitor->name);
    AUTO_STANDING standing = {0};
    TRY(store_monitor_standing(store, monitor->name, &standing, error));
    if (standing.withheld)
        return fail(error, "%s: %s", monitor->name, standing.withheld);
    StoredRound round;
    TRY(store_round_in_use(store, monitor->name, NEVER, &round, error));
    AUTO(ModelSet) set = NULL;
    TRY(store_round_set(store, round.id, &set, error));
    if (set && text_equal(set->definition, standing.definition))
        TRY(past_model_create(store, config, index, set, NEVER, model, error));
    *number = round.round.model;
    return *model && (*model)->attribution
               ? OK
               : fail(error, "%s has no models yet: the service trains them once it has enough lab results",
                      monitor->name);
}

static Status compare(Comparison *comparison, double *all_frames, double *compared_frames, Error *error) {
    const WhyQuery *query = &comparison->query;
    Time first, last;
    TRY(store_sample_span(comparison->model->store, &first, &last, error));
    if (query->from < last)
        TRY(read_span(comparison, DURING, query->from, MIN(query->to, last), error));
    if (!comparison->products.count)
        return fail(error, "no running is on record from %s to %s", time_local(query->from).text,
                    time_local(query->to).text);
    if (first < query->from)
        TRY(read_span(comparison, BEFORE, MAX(query->from - query->against, first), query->from - 1, error));
    qsort(comparison->products.items, comparison->products.count, sizeof(Product), compare_products);
    for (size_t i = 0; i < comparison->products.count; i++) {
        Product *product = &comparison->products.items[i];
        attribute(comparison, product);
        *all_frames += (double)product->spans[DURING].frames;
        *compared_frames += isnan(product->expected) ? 0 : (double)product->spans[DURING].frames;
    }
    return *compared_frames > 0
               ? OK
               : fail(error, "nothing to compare with: what was made from %s on is not on record in the %s before",
                      time_local(query->from).text, duration_text(query->against).text);
}

Status store_why(Store *store, const Config *config, size_t monitor, WhyQuery query, json_t **why, Error *error) {
    const MonitorConfig *own = &config->monitors.items[monitor];
    if (query.from >= query.to)
        return refuse(error, "the period must start before it ends, at %s", time_local(query.to).text);
    query.against = query.against ? query.against : WHY_AGAINST;
    __attribute__((cleanup(comparison_clear))) Comparison comparison = {.query = query, .inputs = own->inputs.count};
    int model = 0;
    double all_frames = 0, compared_frames = 0;
    TRY(load_model(store, config, monitor, &comparison.model, &model, error));
    TRY(compare(&comparison, &all_frames, &compared_frames, error));
    AUTO(json_t) json =
        json_pack("{so so so so so si}", "monitor", json_from_text(own->name), "units", json_from_text(own->units),
                  "from", json_from_time(query.from), "to", json_from_time(query.to), "against_from",
                  json_from_time(query.from - query.against), "model", model);
    json_object_update_new(json, overall_json(&comparison, compared_frames));
    json_t *products = json_array();
    for (size_t i = 0; i < comparison.products.count; i++)
        json_array_append_new(products, product_json(&comparison, &comparison.products.items[i], all_frames));
    json_object_set_new(json, "products", products);
    TRY(add_notes(comparison.model, query.from - query.against, query.to, json, error));
    json_object_set_new(json, "message", verdict(own, json));
    *why = TAKE(json);
    return OK;
}
