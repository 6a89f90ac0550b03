#include "daemon/engine/lab/answers.h"

#include "daemon/engine/lab/frozen.h"

static Material material_of(const Frame *frame) {
    return (Material){frame->features, duration_seconds(frame->time), lab_product_code(frame->product)};
}

/* Takes `text`. It goes first, as a list of missing inputs may fill all the room. */
static void add_reason(Estimate *estimate, char *text) {
    AUTO_FREE char *joined = text_format("%s%s%s", text, *estimate->reason ? "; " : "", estimate->reason);
    snprintf(estimate->reason, sizeof estimate->reason, "%s", joined);
    free(text);
}

void lab_answer_estimate(SoftSensor *sensor, const MonitorConfig *config, const Frame *frame, Occasion occasion,
                         Estimate *estimate) {
    const Material material = material_of(frame);
    const Reading reading = soft_sensor_read(sensor, &material, occasion);
    estimate->value = reading.value;
    estimate->low = reading.low;
    estimate->high = reading.high;
    estimate->bias = reading.bias;
    if (isnan(reading.value)) {
        estimate->state = STATE_NO_DATA;
        add_reason(estimate, text_copy("too much of the model is missing"));
        return;
    }
    const size_t wanted = soft_sensor_results_to_calibrate(sensor);
    if (wanted && estimate->state == STATE_OK)
        add_reason(estimate, text_format("the interval is not calibrated yet: it needs %zu more lab result%s", wanted,
                                         wanted == 1 ? "" : "s"));
    if (reading.stranger != NONE)
        add_reason(estimate, text_format("%s is far outside what the models have seen",
                                         config->inputs.items[reading.stranger].name));
    if (reading.new_product)
        add_reason(estimate, *frame->product ? text_format("there is no lab result for product %s yet", frame->product)
                                             : text_copy("the product is not known"));
    if (estimate->state == STATE_OK && (reading.stranger != NONE || reading.new_product))
        estimate->state = STATE_DEGRADED;
}

double lab_answer_value(SoftSensor *sensor, const Frame *frame) {
    const Material material = material_of(frame);
    return soft_sensor_value(sensor, &material);
}

static int compare_effects(const void *left, const void *right, void *effects) {
    const size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const double a = fabs(((const double *)effects)[i]), b = fabs(((const double *)effects)[j]);
    return a != b ? (a < b) - (a > b) : (i > j) - (i < j);
}

void lab_answer_details(SoftSensor *sensor, const MonitorConfig *config, const Frame *frame, json_t *details) {
    json_t *influences = json_array();
    json_object_set_new(details, "influences", influences);
    if (!sensor) {
        json_object_set_new(details, "members", json_array());
        return;
    }
    const Material material = material_of(frame);
    json_object_set_new(details, "members", soft_sensor_voices(sensor, &material));
    AUTO_FREE double *effects = NEW(double, config->inputs.count);
    AUTO_FREE size_t *order = NEW(size_t, config->inputs.count);
    soft_sensor_effects(sensor, &material, effects);
    size_t count = 0;
    for (size_t i = 0; i < config->inputs.count; i++)
        if (!isnan(effects[i]))
            order[count++] = i;
    qsort_r(order, count, sizeof *order, compare_effects, effects);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(influences,
                              json_pack("{so so}", "input", json_from_text(config->inputs.items[order[i]].name),
                                        "effect", json_from_number(effects[order[i]])));
}

json_t *lab_answer_explain(const MonitorConfig *config, const ModelSet *models, const Frame *frame) {
    AUTO(LabSet) set = lab_set_open(config, models);
    AUTO(SoftSensor) sensor = set && frame->time != NO_TIME ? lab_set_sensor(set, NULL) : NULL;
    json_t *details = json_object();
    lab_answer_details(sensor, config, frame, details);
    return details;
}

double *lab_frozen_estimates(const MonitorConfig *config, const ModelSet *models, const FrameJob *job) {
    AUTO(LabSet) set = lab_set_open(config, models);
    AUTO(SoftSensor) sensor = set ? lab_set_sensor(set, NULL) : NULL;
    double *estimates = NEW(double, job->count);
    for (size_t i = 0; i < job->count; i++) {
        const Material material = material_of(&job->frames[i]);
        estimates[i] =
            sensor && job->frames[i].time != NO_TIME ? soft_sensor_read(sensor, &material, FOR_A_QUESTION).value : NAN;
    }
    return estimates;
}
