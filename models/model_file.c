/* A model as JSON. docs/models.md describes the format. */
#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "base/file.h"
#include "models/json_arrays.h"
#include "models/model_parts.h"

enum { FORMAT_VERSION = 1, MAX_PARTS = 3 * DATASET_MAX_OUTPUTS };
static const char format_name[] = "millwatch model";
static const size_t max_file_bytes = (size_t)1 << 30;

json_t *tuning_to_json(const Tuning *tuning) {
    const char *method = method_name(tuning->method);
    if (tuning->method == METHOD_SVR)
        return json_pack("{ss sf sf sf}", "method", method, "c", tuning->c, "gamma", tuning->gamma, "epsilon",
                         tuning->epsilon);
    if (tuning->method == METHOD_NN)
        return json_pack("{ss sI sf}", "method", method, "hidden", (json_int_t)tuning->hidden, "decay", tuning->decay);
    return json_pack("{ss sf}", "method", method, "penalty", tuning->penalty);
}

static bool tuning_from_json(const json_t *json, Tuning *tuning) {
    const char *method = json_get_text(json, "method");
    if (text_equal(method, method_name(METHOD_SVR)))
        *tuning = (Tuning){METHOD_SVR, .c = json_get_number(json, "c"), .gamma = json_get_number(json, "gamma"),
                           .epsilon = json_get_number(json, "epsilon")};
    else if (text_equal(method, method_name(METHOD_NN)))
        *tuning = (Tuning){METHOD_NN, .hidden = (size_t)json_get_integer(json, "hidden", 0),
                           .decay = json_get_number(json, "decay")};
    else if (text_equal(method, method_name(METHOD_RIDGE)))
        *tuning = (Tuning){METHOD_RIDGE, .penalty = json_get_number(json, "penalty")};
    else
        return false;
    TrainSettings settings = train_defaults();
    Error ignored;
    return train_set_tuning(&settings, tuning, &ignored) == OK;
}

static json_t *part_to_json(const Part *part) {
    json_t *json = tuning_to_json(&part->tuning);
    json_object_set_new(json, "standardized", json_boolean(part->standardized));
    const size_t weights = learner_for(part->tuning.method)->weight_count(part);
    json_object_update_new(json, json_pack("{sf so so sI sf so}", "share", part->share, "input_scaling",
                                           scaling_to_json(&part->inputs), "target_scaling",
                                           scaling_to_json(&part->targets), "units", (json_int_t)part->units, "bias",
                                           part->bias, "weights", floats_to_json(part->weights, weights)));
    return json;
}

static bool part_from_json(const json_t *json, const Dataset *names, Part *part) {
    part->share = json_get_number(json, "share");
    part->standardized = json_get_flag(json, "standardized");
    part->bias = json_get_number(json, "bias");
    part->units = (size_t)json_get_integer(json, "units", -1);
    if (!tuning_from_json(json, &part->tuning) || !(part->share > 0) || isnan(part->bias) ||
        part->units > DATASET_MAX_ROWS || (part->units == 0 && part->tuning.method != METHOD_RIDGE) ||
        !scaling_from_json(json_object_get(json, "input_scaling"), names->inputs, &part->inputs) ||
        !scaling_from_json(json_object_get(json, "target_scaling"), names->outputs, &part->targets))
        return false;
    const Learner *learner = learner_for(part->tuning.method);
    const json_t *weights = json_object_get(json, "weights");
    const size_t count = learner->weight_count(part);
    if ((part->targets.count > 1 && !learner->joint) || !json_holds_bytes(weights, count * sizeof(float)))
        return false;
    part->weights = floats_zeroed(count);
    return floats_from_json(weights, part->weights, count);
}

static json_t *parts_to_json(const Model *model) {
    json_t *parts = json_array();
    for (size_t i = 0; i < model->parts.count; i++)
        json_array_append_new(parts, part_to_json(&model->parts.items[i]));
    return parts;
}

static json_t *rows_to_json(const Model *model, ModelContent content) {
    const Dataset kept = dataset_slice(model->rows, 0, content == WITH_ROWS ? model->rows->rows : 0);
    return dataset_to_json(&kept);
}

/* Of the content, not of its spelling: indenting the file or changing its line ends does not edit it. */
static uint64_t checksum_of(const json_t *json) {
    AUTO_FREE char *text = memory_check(json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS));
    return XXH3_64bits(text, strlen(text));
}

static ShortText seal_of(const json_t *json) {
    AUTO(json_t) content = json_copy((json_t *)json);
    json_object_del(content, "checksum");
    ShortText seal;
    snprintf(seal.text, sizeof seal.text, "%016" PRIx64, checksum_of(content));
    return seal;
}

void model_json_seal(json_t *json) {
    json_object_set_new(json, "checksum", json_string(seal_of(json).text));
}

uint64_t model_checksum(const Model *model) {
    AUTO(json_t) essence = json_pack("[oo]", rows_to_json(model, WITHOUT_ROWS), parts_to_json(model));
    return checksum_of(essence);
}

json_t *model_to_json(const Model *model, ModelContent content) {
    json_t *scores = model->scores ? json_array() : NULL;
    for (size_t output = 0; scores && output < model->rows->outputs; output++)
        json_array_append_new(scores, scores_to_json(&model->scores[output]));
    json_t *json = json_pack("{ss si sI so* so* so so}", "format", format_name, "version", FORMAT_VERSION, "seed",
                             (json_int_t)model->seed, "scores", scores, "training", json_deep_copy(model->training),
                             "parts", parts_to_json(model), "data", rows_to_json(model, content));
    model_json_seal(json);
    return json;
}

static Status check_envelope(const json_t *json, Error *error) {
    if (!text_equal(json_get_text(json, "format"), format_name))
        return refuse(error, "not a millwatch model: 'millwatch train' makes one");
    const int64_t version = json_get_integer(json, "version", 0);
    if (version > FORMAT_VERSION)
        return refuse(error, "the model is in format %" PRId64 ", newer than this millwatch's %d: upgrade millwatch",
                      version, FORMAT_VERSION);
    if (version < 1 || !text_equal(json_get_text(json, "checksum"), seal_of(json).text))
        return refuse(error, "the model was edited or damaged: its checksum does not match");
    return OK;
}

static bool shares_are_whole(const Model *model) {
    double shares[DATASET_MAX_OUTPUTS] = {0};
    for (const Part *part = model->parts.items; part < model->parts.items + model->parts.count; part++)
        for (size_t k = 0; k < part->targets.count; k++)
            shares[part->targets.columns[k].source] += part->share;
    for (size_t output = 0; output < model->rows->outputs; output++)
        if (fabs(shares[output] - 1) > 1e-9)
            return false;
    return true;
}

static bool read_parts(const json_t *parts, Model *model) {
    if (json_array_size(parts) == 0 || json_array_size(parts) > MAX_PARTS)
        return false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        PUSH(model->parts, (Part){0});
        if (!part_from_json(json_array_get(parts, i), model->rows, &model->parts.items[i]))
            return false;
    }
    return shares_are_whole(model);
}

Status model_from_json(const json_t *json, Model **model, Error *error) {
    TRY(check_envelope(json, error));
    Dataset *rows = NULL;
    TRY(dataset_from_json(json_object_get(json, "data"), &rows, error));
    AUTO(Model) read = model_create(rows, (uint64_t)json_get_integer(json, "seed", 0));
    if (!read_parts(json_object_get(json, "parts"), read))
        return refuse(error, "the model's parts do not fit its inputs and targets");
    const json_t *scores = json_object_get(json, "scores");
    read->scores = scores ? NEW(Scores, rows->outputs) : NULL;
    for (size_t output = 0; scores && output < rows->outputs; output++)
        read->scores[output] = scores_from_json(json_array_get(scores, output));
    read->training = json_deep_copy(json_object_get(json, "training"));
    *model = TAKE(read);
    return OK;
}

Status model_load(const char *path, Model **model, Error *error) {
    AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    TRY(file_read(path, max_file_bytes, &bytes, &size, error));
    const size_t mark = strncmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t fault;
    AUTO(json_t) json = json_loadb(bytes + mark, size - mark, JSON_REJECT_DUPLICATES, &fault);
    if (!json && (size_t)fault.position + mark >= size)
        return refuse(error, "%s:%d: the model file is truncated", path, fault.line);
    if (!json)
        return refuse(error, "%s:%d: not a millwatch model, or a damaged one: %s", path, fault.line, fault.text);
    return error_context(model_from_json(json, model, error), error, "%s", path);
}

Status model_save(const Model *model, const char *path, Error *error) {
    AUTO(json_t) json = model_to_json(model, WITH_ROWS);
    AUTO(OutputFile) file = NULL;
    TRY(output_file_open(path, &file, error));
    json_dumpf(json, file->stream, JSON_INDENT(1));
    fputc('\n', file->stream);
    if (ftell(file->stream) > (long)max_file_bytes)
        return refuse(error, "%s would be over 1 GiB, too large to load: train on fewer inputs or targets", path);
    return output_file_commit(file, error);
}
