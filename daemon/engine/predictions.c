#include "daemon/engine/predictions.h"

#include "daemon/engine/lab/sample_product.h"

ProductId product_named(const char *name) {
    return *name ? product_id(text_code(name)) : NO_PRODUCT;
}

/* The limit that hints at a product's level, or 0. */
static double product_limit(const MonitorConfig *config, const char *product) {
    const Range limits = config_limits(config, product);
    const double limit = isfinite(limits.low) ? limits.low : limits.high;
    return isfinite(limit) && limit > 0 ? limit : 0;
}

Observation result_observation(RowKey key, const LabResult *result) {
    Observation observation = observation_of(key, result->value, NO_TIME, result->reported, NO_PRODUCT);
    /* A single number is as a rule a mean that the lab has worked out. */
    observation.specimens = result->specimen_count > 1 ? (double)result->specimen_count : 0;
    return observation;
}

void observation_set_product(Observation *observation, const Config *site, size_t monitor, const char *product) {
    observation->limit = product_limit(&site->monitors.items[monitor], product);
    /* Without a product tag the live material has no product, so the results' own are of no use. */
    observation->product = line_with_products(site, monitor) ? product_named(product) : NO_PRODUCT;
}

void expect_products(Predictor *predictor, const MonitorConfig *config) {
    for (size_t i = 0; predictor && i < config->limits.products.count; i++) {
        const char *product = config->limits.products.items[i].product;
        predictor_expect(predictor, product_named(product), product_limit(config, product));
    }
}

size_t known_inputs(const double *features, size_t inputs) {
    size_t known = 0;
    for (size_t i = 0; i < inputs; i++)
        known += isnan(features[i]) ? 0 : 1;
    return known;
}

bool frame_is_usable(Time time, LineState line, const double *features, size_t inputs) {
    return time != NO_TIME && line == LINE_RUNNING && 2 * known_inputs(features, inputs) >= inputs;
}

ModelQuery frame_query(const Frame *frame) {
    return (ModelQuery){frame->features, frame->time, product_named(frame->product)};
}

/* The new text goes first, as a list of missing inputs may fill all the room. */
void estimate_add_reason(Estimate *estimate, char *text) {
    AUTO_FREE char *joined = text_format("%s%s%s", text, *estimate->reason ? "; " : "", estimate->reason);
    snprintf(estimate->reason, sizeof estimate->reason, "%s", joined);
    free(text);
}

Prediction predict_frame(Predictor *predictor, const Frame *frame, DeviationEffort effort, Estimate *estimate) {
    const ModelQuery query = frame_query(frame);
    const Prediction prediction = predictor_predict(predictor, &query, effort);
    estimate->value = prediction.value;
    estimate->low = prediction.low;
    estimate->high = prediction.high;
    estimate->bias = prediction.update;
    if (isnan(prediction.guessed)) {
        estimate->state = STATE_NO_DATA;
        estimate_add_reason(estimate, text_copy("too much of the model is missing"));
    }
    return prediction;
}

json_t *frame_members(Predictor *predictor, const Frame *frame) {
    const ModelQuery query = frame_query(frame);
    return predictor ? predictor_members(predictor, &query) : json_array();
}

double frame_value(const void *predictor, const Frame *frame) {
    const ModelQuery query = frame_query(frame);
    return predictor_predict((Predictor *)predictor, &query, DEVIATION_NONE).value;
}

static int compare_effects(const void *left, const void *right, void *effects) {
    const size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const double a = fabs(((const double *)effects)[i]), b = fabs(((const double *)effects)[j]);
    return a != b ? (a < b) - (a > b) : (i > j) - (i < j);
}

void add_prediction_details(Predictor *predictor, const MonitorConfig *config, const Frame *frame, json_t *details) {
    json_t *influences = json_array();
    const ModelQuery query = frame_query(frame);
    json_object_set_new(details, "influences", influences);
    json_object_set_new(details, "members", frame_members(predictor, frame));
    if (!predictor)
        return;
    AUTO_FREE double *effects = NEW(double, config->inputs.count);
    AUTO_FREE size_t *order = NEW(size_t, config->inputs.count);
    predictor_effects(predictor, &query, effects);
    size_t count = 0;
    for (size_t i = 0; i < config->inputs.count; i++)
        if (!isnan(effects[i] + frame->features[i]))
            order[count++] = i;
    qsort_r(order, count, sizeof *order, compare_effects, effects);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(influences,
                              json_pack("{so so}", "input", json_from_text(config->inputs.items[order[i]].name),
                                        "effect", json_from_number(effects[order[i]])));
}

double *predict_frames(const MonitorConfig *config, const ModelSet *set, const FrameJob *job) {
    AUTO(ModelSet) bound = model_set_for_monitor(set, config);
    AUTO(Predictor) predictor = bound ? model_set_predictor(bound) : NULL;
    expect_products(predictor, config);
    double *values = NEW(double, job->count);
    for (size_t i = 0; i < job->count; i++) {
        const ModelQuery query = frame_query(&job->frames[i]);
        values[i] =
            predictor && query.time != NO_TIME ? predictor_predict(predictor, &query, DEVIATION_RECENT).value : NAN;
    }
    return values;
}
