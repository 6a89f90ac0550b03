#include "models/soft_sensor/soft_sensor.h"

#include "base/text.h"
#include "models/soft_sensor/blend.h"
#include "models/soft_sensor/conformal.h"
#include "models/soft_sensor/filler.h"
#include "models/soft_sensor/level.h"
#include "models/soft_sensor/process.h"
#include "models/statistics.h"

#define MOST_OF_THE_MODEL 0.5

/* Of a process, where a member's is 1. */
#define PROCESS_START_WEIGHT 3.0

/* Older results have no weight left in the blend or the interval. */
enum { FOLDED_RESULTS = 500, SLOPE_PLACES = 16 };

typedef struct {
    Model *model;
    size_t *features; /* behind each of its inputs, or NONE */
    double *inputs;
} Member;

struct SoftSensor {
    Layout layout;
    Filler *filler;                 /* NULL without rows */
    Process *processes[VIEW_COUNT]; /* NULL for plain models, which have `level` instead */
    Level level;
    ARRAY(Member) members;
    size_t process_voices; /* they come first */
    Blend *blend;
    Conformal conformal;
    bool never_negative, has_products;

    /* Of the material in hand. */
    double *filled, *voices;
};

static void add_member(SoftSensor *sensor, const Model *model, const Dataset *rows) {
    const size_t count = model_input_count(model);
    const Member member = {model_share(model), NEW(size_t, count), NEW(double, count)};
    for (size_t i = 0; i < count; i++)
        member.features[i] =
            text_find(model_input_name(model, i), (const char *const *)rows->input_names, rows->inputs);
    PUSH(sensor->members, member);
}

static double ask_member(const Member *member, const double *features) {
    for (size_t i = 0; i < model_input_count(member->model); i++)
        member->inputs[i] = member->features[i] == NONE ? NAN : features[member->features[i]];
    double output;
    model_predict(member->model, member->inputs, &output);
    return output;
}

static size_t voice_count(const SoftSensor *sensor) {
    return sensor->process_voices + sensor->members.count;
}

static Material fill(SoftSensor *sensor, const Material *material) {
    if (sensor->filler)
        filler_fill(sensor->filler, material->features, sensor->filled);
    else
        memcpy(sensor->filled, material->features, layout_features(&sensor->layout) * sizeof(double));
    /* A plain model must answer as it does in `millwatch predict`. */
    if (sensor->processes[VIEW_SHARP])
        filler_tame(sensor->filler, sensor->filled);
    return (Material){sensor->filled, material->time, material->product};
}

/* Fills in the voices and mixes them. The sharp process, which is the costly one, has been asked already. */
static Forecast mix_voices(SoftSensor *sensor, const Material *material, size_t known, Forecast sharp) {
    Forecast smooth = {.moving = sensor->level.bias, .bias = sensor->level.bias};
    if (sensor->processes[VIEW_SMOOTH])
        smooth = process_forecast(sensor->processes[VIEW_SMOOTH], material, known);
    if (sensor->process_voices) {
        sensor->voices[VIEW_SHARP] = sharp.value;
        sensor->voices[VIEW_SMOOTH] = smooth.value;
    }
    for (size_t i = 0; i < sensor->members.count; i++)
        sensor->voices[sensor->process_voices + i] =
            ask_member(&sensor->members.items[i], material->features) + smooth.moving + smooth.offset;
    return (Forecast){.value = blend_mix(sensor->blend, sensor->voices),
                      .moving = smooth.moving,
                      .bias = smooth.bias,
                      .deviation = sharp.deviation};
}

static Forecast forecast(SoftSensor *sensor, const Material *filled, size_t known) {
    Process *sharp = sensor->processes[VIEW_SHARP];
    return mix_voices(sensor, filled, known,
                      sharp ? process_forecast(sharp, filled, known) : (Forecast){.deviation = 1});
}

/* For differences between estimates. */
static double quick_value(SoftSensor *sensor, const Material *filled) {
    const double sharp = sensor->process_voices ? process_value(sensor->processes[VIEW_SHARP], filled) : 0;
    return mix_voices(sensor, filled, NONE, (Forecast){.value = sharp}).value;
}

static void secant_slopes(SoftSensor *sensor, const Material *material, double *slopes) {
    const Material nudged = fill(sensor, material);
    for (size_t i = 0; i < layout_features(&sensor->layout); i++) {
        const double step = filler_deviation(sensor->filler, i);
        sensor->filled[i] = material->features[i] + step / 2;
        const double above = quick_value(sensor, &nudged);
        sensor->filled[i] = material->features[i] - step / 2;
        slopes[i] = step > 0 ? (above - quick_value(sensor, &nudged)) / step : 0;
        sensor->filled[i] = material->features[i];
    }
}

static void measure_slopes(SoftSensor *sensor, const Dataset *complete) {
    AUTO_FREE double *slopes = NEW(double, complete->inputs);
    for (size_t i = 0; i < SLOPE_PLACES; i++) {
        const Material material = evidence_material(complete, complete->rows * i / SLOPE_PLACES);
        if (sensor->processes[VIEW_SHARP])
            process_slopes(sensor->processes[VIEW_SHARP], &material, slopes);
        else
            secant_slopes(sensor, &material, slopes);
        filler_add_slopes(sensor->filler, slopes);
    }
}

static void fold(SoftSensor *sensor, const double *voices, double deviation, double value) {
    const double miss = fabs(blend_mix(sensor->blend, voices) - value);
    if (!isfinite(miss) || !(deviation > 0))
        return;
    conformal_add(&sensor->conformal, miss / deviation);
    blend_learn(sensor->blend, voices, value);
}

static void take_rows(SoftSensor *sensor, const SensorParts *parts) {
    const Dataset *rows = parts->rows;
    sensor->filler = filler_create(rows);
    AUTO(Dataset) complete = filler_complete(sensor->filler, rows);
    for (View view = 0; parts->recipe && view < VIEW_COUNT; view++) {
        AUTO_FREE Kernel *kernel = kernel_create(&sensor->layout, &parts->recipe->kernels[view]);
        sensor->processes[view] = process_create(&sensor->layout, view, kernel, complete);
    }
    measure_slopes(sensor, complete);
    sensor->never_negative = parts->recipe != NULL;
    for (size_t row = 0; parts->recipe && row < rows->rows; row++) {
        const Verified *result = &evidence_results(rows)[row];
        sensor->never_negative &= result->value >= 0;
        sensor->has_products |= result->product != NO_PRODUCT;
        if (row + FOLDED_RESULTS >= rows->rows)
            fold(sensor, result->voices, result->deviation, result->value);
    }
}

SoftSensor *soft_sensor_create(const SensorParts *parts) {
    SoftSensor *sensor = NEW(SoftSensor, 1);
    sensor->layout = parts->layout;
    sensor->process_voices = parts->recipe && parts->recipe->processes_vote ? VIEW_COUNT : 0;
    for (size_t i = 0; i < parts->member_count; i++)
        add_member(sensor, parts->members[i], parts->rows);
    sensor->filled = NEW(double, layout_features(&sensor->layout));
    sensor->voices = NEW(double, voice_count(sensor));
    for (size_t i = 0; i < voice_count(sensor); i++)
        sensor->voices[i] = i < sensor->process_voices ? PROCESS_START_WEIGHT : 1;
    sensor->blend = blend_create(sensor->voices, voice_count(sensor));
    const Scores *scores = parts->member_count ? model_scores(parts->members[0], 0) : NULL;
    sensor->level = level_start(scores ? scores->rmse : NAN);
    if (parts->rows->rows)
        take_rows(sensor, parts);
    return sensor;
}

void soft_sensor_destroy(SoftSensor *sensor) {
    if (!sensor)
        return;
    for (size_t i = 0; i < sensor->members.count; i++) {
        model_destroy(sensor->members.items[i].model);
        free(sensor->members.items[i].features);
        free(sensor->members.items[i].inputs);
    }
    for (View view = 0; view < VIEW_COUNT; view++)
        process_destroy(sensor->processes[view]);
    filler_destroy(sensor->filler);
    blend_destroy(sensor->blend);
    free(sensor->members.items);
    free(sensor->filled);
    free(sensor->voices);
    free(sensor);
}

static bool lacks_too_much(SoftSensor *sensor, const double *features) {
    return sensor->filler && filler_lost_share(sensor->filler, features, sensor->layout.inputs) > MOST_OF_THE_MODEL;
}

static double added_variance(SoftSensor *sensor, const double *features) {
    return sensor->filler ? filler_added_variance(sensor->filler, features) : 0;
}

static double possible(const SoftSensor *sensor, double value) {
    return sensor->never_negative && value < 0 ? 0 : value;
}

Reading soft_sensor_read(SoftSensor *sensor, const Material *material, Occasion occasion) {
    if (lacks_too_much(sensor, material->features))
        return (Reading){.value = NAN, .low = NAN, .high = NAN, .bias = NAN, .stranger = NONE};
    const Material filled = fill(sensor, material);
    Process *sharp = sensor->processes[VIEW_SHARP];
    const Forecast said = sharp && occasion == AT_A_TICK
                              ? mix_voices(sensor, &filled, NONE, process_follow(sharp, &filled))
                              : forecast(sensor, &filled, NONE);
    const double reach = hypot(conformal_reach(&sensor->conformal) * said.deviation,
                               NORMAL_95TH_PERCENTILE * sqrt(added_variance(sensor, material->features)));
    const double value = possible(sensor, said.value);
    return (Reading){.value = value,
                     .low = possible(sensor, value - reach),
                     .high = value + reach,
                     .bias = isnan(value) ? NAN : said.bias,
                     .stranger = sensor->processes[VIEW_SHARP]
                                     ? filler_stranger(sensor->filler, material->features, sensor->layout.inputs)
                                     : NONE,
                     .new_product = sensor->has_products &&
                                    !process_knows_product(sensor->processes[VIEW_SMOOTH], material->product)};
}

double soft_sensor_value(SoftSensor *sensor, const Material *material) {
    const Material filled = fill(sensor, material);
    return possible(sensor, quick_value(sensor, &filled));
}

static void recall(SoftSensor *sensor, const double *features, Verified *result) {
    verified_forget(result);
    if (lacks_too_much(sensor, features))
        return;
    const Material filled = fill(sensor, &(Material){features, result->time, result->product});
    const Process *sharp = sensor->processes[VIEW_SHARP];
    const Forecast said = forecast(sensor, &filled, sharp ? process_known_at(sharp, result->time) : NONE);
    result->estimate = possible(sensor, said.value);
    result->moving = said.moving;
    if (!sharp)
        return;
    result->deviation = sqrt(said.deviation * said.deviation + added_variance(sensor, features));
    memcpy(result->voices, sensor->voices, voice_count(sensor) * sizeof(double));
}

void soft_sensor_learn(SoftSensor *sensor, const double *features, Verified *result) {
    recall(sensor, features, result);
    if (isnan(result->estimate))
        return;
    if (!sensor->processes[VIEW_SHARP]) {
        fold(sensor, sensor->voices, 1, result->value);
        level_learn(&sensor->level, result->value - result->estimate);
        return;
    }
    fold(sensor, result->voices, result->deviation, result->value);
    sensor->never_negative &= result->value >= 0;
    for (View view = 0; view < VIEW_COUNT; view++)
        process_add(sensor->processes[view], &(Material){sensor->filled, result->time, result->product}, result);
}

void soft_sensor_effects(SoftSensor *sensor, const Material *material, double *effects) {
    const size_t inputs = sensor->layout.inputs, width = layout_features(&sensor->layout);
    const Material filled = fill(sensor, material);
    AUTO_FREE double *actual = COPY(sensor->filled, width);
    const double value = quick_value(sensor, &filled);
    for (size_t input = 0; input < inputs; input++) {
        for (size_t i = 0; sensor->filler && i < width; i++)
            sensor->filled[i] = i % inputs == input ? filler_usual(sensor->filler, i) : actual[i];
        effects[input] = sensor->filler ? value - quick_value(sensor, &filled) : NAN;
    }
}

size_t soft_sensor_results_to_calibrate(const SoftSensor *sensor) {
    return CONFORMAL_FEWEST - MIN(sensor->conformal.count, CONFORMAL_FEWEST);
}

json_t *soft_sensor_voices(SoftSensor *sensor, const Material *material) {
    static const char *const process_names[VIEW_COUNT] = {"gp_sharp", "gp_smooth"};
    const Material filled = fill(sensor, material);
    forecast(sensor, &filled, NONE);
    json_t *voices = json_array();
    for (size_t i = 0; i < voice_count(sensor); i++) {
        const char *name = i < sensor->process_voices
                               ? process_names[i]
                               : method_name(model_method(sensor->members.items[i - sensor->process_voices].model));
        json_array_append_new(voices, json_pack("{ss sf so}", "name", name, "weight", blend_weights(sensor->blend)[i],
                                                "estimate", json_from_number(sensor->voices[i])));
    }
    return voices;
}
