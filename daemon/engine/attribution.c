#include "daemon/engine/attribution.h"

#include <math.h>

#include "daemon/engine/predictions.h"

/* An input that varied by less than this fraction of its level has had no chance to show its weight. */
static const double LEAST_VARIATION = 0.01;

/* A lasting effect counts once for each deviation by which its slow mean is past the first, up to the second. */
static const double ORDINARY_DEVIATIONS = 1.5, MOST_COUNTED = 2;

/* Ordinary wander decides the moment at which a weakened line crosses its limit, but is not what to put right. So what
 * a cause has done over the last day counts too, by this factor. */
static const double LASTING_WEIGHT = 3;

typedef enum { WEIGHT_UNTESTED, WEIGHT_SOME, WEIGHT_NONE } Weight;

struct Attribution {
    const Config *site;
    const MonitorConfig *monitor;
    ModelSet *set;
    FrameValue *value;
    const void *context;
    Usual *usual;    /* NULL until it is needed */
    Weight *weights; /* for each group's leader */
    ProductId product;
    double *levels; /* that product's usual ones; NULL until some are asked for */
    Frame frame;    /* of the question in progress */
};

Attribution *attribution_create(const Config *site, const MonitorConfig *monitor, const ModelSet *models,
                                FrameValue *value, const void *context) {
    AUTO(ModelSet) set = model_set_for_monitor(models, monitor);
    if (!set || !set->rows->count)
        return NULL;
    const Attribution made = {.site = site,
                              .monitor = monitor,
                              .set = model_set_share(set),
                              .value = value,
                              .context = context,
                              .weights = NEW(Weight, monitor->inputs.count)};
    return COPY(&made, 1);
}

void attribution_destroy(Attribution *attribution) {
    if (!attribution)
        return;
    free(attribution->levels);
    free(attribution->weights);
    usual_destroy(attribution->usual);
    model_set_release(attribution->set);
    free(attribution);
}

const char *input_units(const Config *site, const InputConfig *input) {
    return input->tag == NONE ? "s" : site->tags.items[input->tag].units;
}

static const Usual *usual_of(Attribution *attribution) {
    if (!attribution->usual)
        attribution->usual = usual_create(attribution->set->rows);
    return attribution->usual;
}

static double value_with(const void *context, const double *features) {
    const Attribution *attribution = context;
    Frame frame = attribution->frame;
    frame.features = (double *)features;
    return attribution->value(attribution->context, &frame);
}

static Response response_at(Attribution *attribution, const Frame *frame) {
    attribution->frame = *frame;
    return (Response){usual_of(attribution), value_with, attribution};
}

static const double *usual_for(Attribution *attribution, const Frame *frame) {
    const ProductId product = product_named(frame->product);
    if (!attribution->levels || attribution->product != product) {
        RESIZE(attribution->levels, attribution->monitor->inputs.count);
        usual_levels(usual_of(attribution), attribution->product = product, attribution->levels);
    }
    return attribution->levels;
}

void attribution_shares(Attribution *attribution, const Frame *frame, const double *reference, double *shares) {
    const Response response = response_at(attribution, frame);
    find_shares(&response, frame->features, reference, shares);
}

static json_t *companions(const Attribution *attribution, const double *shares, Cause cause) {
    const InputSummary *inputs = attribution->usual->inputs;
    json_t *names = json_array();
    for (size_t i = inputs[cause.input].leader; i != NONE; i = inputs[i].next)
        if (i != cause.input && shares[i] * cause.effect > 0)
            json_array_append_new(names, json_from_text(attribution->monitor->inputs.items[i].name));
    return names;
}

json_t *attribution_list(Attribution *attribution, const double *shares, const double *levels, const double *usual) {
    AUTO_FREE Cause *causes = NEW(Cause, attribution->monitor->inputs.count);
    const size_t count = rank_causes(usual_of(attribution), shares, causes);
    json_t *list = json_array();
    for (const Cause *cause = causes; cause < causes + count; cause++) {
        const InputConfig *input = &attribution->monitor->inputs.items[cause->input];
        json_array_append_new(list, json_pack("{so so so so so so}", "input", json_from_text(input->name), "effect",
                                              json_from_number(cause->effect), "level",
                                              json_from_number(levels[cause->input]), "usual",
                                              json_from_number(usual[cause->input]), "units",
                                              json_from_text(input_units(attribution->site, input)), "with",
                                              companions(attribution, shares, *cause)));
    }
    return list;
}

json_t *attribution_causes(Attribution *attribution, const Frame *frame, const double *levels) {
    if (!attribution)
        return json_array();
    const double *usual = levels ? levels : usual_for(attribution, frame);
    AUTO_FREE double *reference = steady_features(&attribution->set->rows->layout, usual);
    AUTO_FREE double *shares = NEW(double, attribution->monitor->inputs.count);
    attribution_shares(attribution, frame, reference, shares);
    return attribution_list(attribution, shares, frame->features, usual);
}

static size_t input_of(const Attribution *attribution, const json_t *cause) {
    const MonitorConfig *monitor = attribution->monitor;
    size_t input = 0;
    while (input + 1 < monitor->inputs.count &&
           !text_equal(monitor->inputs.items[input].name, json_get_text(cause, "input")))
        input++;
    return input;
}

static double *lasting_shares(Attribution *attribution, const Frame *frame, const Shift *shift) {
    const FeatureLayout *layout = &attribution->set->rows->layout;
    AUTO_FREE double *reference = steady_features(layout, usual_for(attribution, frame));
    AUTO_FREE double *features = COPY(reference, layout_width(layout));
    for (size_t i = 0; i < layout_width(layout); i++)
        features[i] += shift->slow[i % layout->inputs];
    double *shares = NEW(double, layout->inputs);
    const Response response = response_at(attribution, frame);
    find_shares(&response, features, reference, shares);
    return shares;
}

void attribution_add_lasting(Attribution *attribution, const Frame *frame, const Shift *shift, json_t *causes) {
    AUTO_FREE double *shares = NULL;
    for (size_t k = 0; json_array_size(causes) > 1 && k < json_array_size(causes); k++) {
        json_t *cause = json_array_get(causes, k);
        const size_t input = input_of(attribution, cause);
        const double beyond = fabs(shift->slow[input]) / sqrt(shift->variance[input]) - ORDINARY_DEVIATIONS;
        if (!(beyond > 0))
            continue;
        if (!shares)
            shares = lasting_shares(attribution, frame, shift);
        const InputSummary *inputs = attribution->usual->inputs;
        double sum = 0;
        for (size_t i = inputs[input].leader; i != NONE; i = inputs[i].next)
            sum += shares[i];
        json_object_set_new(cause, "lasting", json_from_number(sum * fmin(beyond, MOST_COUNTED)));
    }
}

double cause_rank(const json_t *cause) {
    const double effect = json_get_number(cause, "effect");
    return fabs(effect) + LASTING_WEIGHT * fmax(copysign(1, effect) * json_get_number(cause, "lasting"), 0);
}

static bool has_weight(Attribution *attribution, const Frame *frame, size_t input) {
    const size_t count = attribution->monitor->inputs.count;
    AUTO_FREE double *levels = COPY(usual_for(attribution, frame), count);
    for (size_t i = 0; i < count; i++)
        levels[i] = isnan(levels[i]) ? attribution->usual->inputs[i].level : levels[i];
    AUTO_FREE double *features = steady_features(&attribution->set->rows->layout, levels);
    const Response response = response_at(attribution, frame);
    return input_has_weight(&response, features, input);
}

bool attribution_ignores(Attribution *attribution, const Frame *frame, size_t input) {
    if (!attribution)
        return false;
    const InputSummary *summary = &usual_of(attribution)->inputs[input];
    if (!(summary->deviation > LEAST_VARIATION * fabs(summary->level)))
        return false;
    Weight *weight = &attribution->weights[summary->leader];
    if (*weight == WEIGHT_UNTESTED)
        *weight = has_weight(attribution, frame, input) ? WEIGHT_SOME : WEIGHT_NONE;
    return *weight == WEIGHT_NONE;
}
