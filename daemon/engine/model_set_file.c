/* A model set as JSON, for files, the store and the trainer's pipe. */
#include <xxhash.h>

#include "base/file.h"
#include "daemon/engine/model_set_upgrade.h"

#define SET_FORMAT "millwatch-model-set"
enum { SET_VERSION = 2, LARGEST_FILE = 256 << 20 };

static ShortText hex_text(uint64_t number) {
    ShortText out;
    snprintf(out.text, sizeof out.text, "%016llx", (unsigned long long)number);
    return out;
}

static uint64_t checksum_of(const json_t *content) {
    AUTO_FREE char *text = json_exact_text(content);
    return XXH3_64bits(text, strlen(text));
}

static uint64_t get_hex(const json_t *object, const char *key) {
    const char *text = json_get_text(object, key);
    return text ? strtoull(text, NULL, 16) : 0;
}

static json_t *lab_to_json(const LabTraining *lab) {
    return json_pack("{sI sI so ss so}", "tuned_rows", (json_int_t)lab->history.tuned_rows, "rows_since_tuning",
                     (json_int_t)lab->history.rows_since_tuning, "rejected", row_keys_to_json(&lab->history.rejected),
                     "settings", hex_text(lab->settings).text, "left_out", row_keys_to_json(&lab->left_out));
}

static bool lab_from_json(const json_t *json, LabTraining *lab) {
    lab->history.tuned_rows = (size_t)json_get_integer(json, "tuned_rows", 0);
    lab->history.rows_since_tuning = (size_t)json_get_integer(json, "rows_since_tuning", 0);
    lab->settings = get_hex(json, "settings");
    return row_keys_from_json(json_object_get(json, "rejected"), &lab->history.rejected) &&
           row_keys_from_json(json_object_get(json, "left_out"), &lab->left_out);
}

static json_t *trained_to_json(const ModelSet *set) {
    const bool lab = set->kind == MONITOR_LAB;
    return json_pack("{so so so so}", "lags", lags_to_json(&set->lags), "rows", training_rows_to_json(set->rows),
                     "ensemble", ensemble_to_json(set->ensemble), lab ? "lab" : "period",
                     lab ? lab_to_json(&set->lab) : fixed_period_to_json(&set->period));
}

static Status read_trained(const json_t *json, ModelSet *set, Error *error) {
    const json_t *lab = json_object_get(json, "lab");
    set->kind = lab ? MONITOR_LAB : MONITOR_MEASURED;
    set->lags = lags_from_json(json_object_get(json, "lags"));
    TRY(training_rows_from_json(json_object_get(json, "rows"), &set->rows, error));
    TRY(ensemble_from_json(json_object_get(json, "ensemble"), set->rows, &set->ensemble, error));
    const bool sound = lab ? lab_from_json(lab, &set->lab)
                           : fixed_period_from_json(json_object_get(json, "period"), set->rows, &set->period);
    return sound && set->rows->count && set->rows->layout.windows == 1 + set->lags.count
               ? OK
               : refuse(error, "the record of its training is damaged");
}

void model_set_json_seal(json_t *json) {
    json_object_set_new(json, "checksum", json_string(hex_text(checksum_of(json_object_get(json, "set"))).text));
}

json_t *model_set_to_json(const ModelSet *set) {
    json_t *plain = json_array();
    for (size_t i = 0; i < set->plain.count; i++)
        json_array_append_new(plain, model_to_json(set->plain.items[i], WITH_ROWS));
    json_t *content = json_pack("{ss? ss so so*}", "definition", set->definition, "files", hex_text(set->files).text,
                                "plain", plain, "trained", model_set_is_trained(set) ? trained_to_json(set) : NULL);
    json_t *json = json_pack("{ss si sn so}", "format", SET_FORMAT, "version", SET_VERSION, "checksum", "set", content);
    model_set_json_seal(json);
    return json;
}

static Status read_content(const json_t *content, ModelSet *set, Error *error) {
    const json_t *plain = json_object_get(content, "plain"), *trained = json_object_get(content, "trained");
    for (size_t i = 0; i < json_array_size(plain); i++) {
        Model *model;
        TRY(model_from_json(json_array_get(plain, i), &model, error));
        PUSH(set->plain, model);
    }
    set->definition = text_copy(json_get_text(content, "definition"));
    set->files = get_hex(content, "files");
    return trained && !set->plain.count ? read_trained(trained, set, error) : OK;
}

Status model_set_from_json(const json_t *json, ModelSet **set, Error *error) {
    const json_t *content = json_object_get(json, "set");
    const long long version = json_get_integer(json, "version", 0);
    if (!text_equal(json_get_text(json, "format"), SET_FORMAT))
        return refuse(error, "not a set of millwatch models");
    if (version > SET_VERSION)
        return refuse(error, "its format is version %lld, and this millwatch reads up to %d", version, SET_VERSION);
    if (!json_is_object(content) || !text_equal(json_get_text(json, "checksum"), hex_text(checksum_of(content)).text))
        return refuse(error, "its checksum does not match: it was edited or damaged");
    AUTO(ModelSet) loaded = model_set_create();
    AUTO(json_t) upgraded = NULL;
    if (version < SET_VERSION)
        TRY(model_set_upgrade(content, &upgraded, error));
    TRY(read_content(upgraded ? upgraded : content, loaded, error));
    *set = TAKE(loaded);
    return OK;
}

Status model_set_save(const ModelSet *set, const char *path, Error *error) {
    AUTO(json_t) json = model_set_to_json(set);
    AUTO_FREE char *text = json_exact_text(json);
    return file_write(path, text, strlen(text), error);
}

Status model_set_load(const char *path, ModelSet **set, Error *error) {
    AUTO_FREE char *text = NULL;
    size_t size;
    TRY(file_read(path, LARGEST_FILE, &text, &size, error));
    AUTO(json_t) json = json_loadb(text, size, 0, NULL);
    AUTO(ModelSet) loaded = NULL;
    if (text_equal(json_get_text(json, "format"), SET_FORMAT)) {
        TRY(error_context(model_set_from_json(json, &loaded, error), error, "%s", path));
    } else {
        Model *model;
        TRY(model_load(path, &model, error));
        loaded = model_set_create();
        PUSH(loaded->plain, model);
    }
    loaded->files = XXH3_64bits(text, size);
    *set = TAKE(loaded);
    return OK;
}
