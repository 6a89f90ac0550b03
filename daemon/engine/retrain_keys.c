#include "daemon/engine/retrain_keys.h"

#include <xxhash.h>

static json_t *list_to_json(const NumberList *list) {
    return json_from_numbers(list->items, list->count);
}

static NumberList list_from_json(const json_t *json) {
    NumberList list = {0};
    for (size_t i = 0; i < json_array_size(json); i++)
        PUSH(list, json_number_value(json_array_get(json, i)));
    return list;
}

json_t *retrain_keys_to_json(const RetrainKeys *keys) {
    const RetrainConfig *retrain = &keys->config;
    json_t *pinned = json_array();
    for (size_t i = 0; i < keys->inputs; i++)
        json_array_append_new(pinned, json_boolean(keys->pinned[i]));
    return json_pack("{ss? ss? ss? ss? so so so so si si si so so}", "method", retrain->method, "search",
                     retrain->search, "screen", retrain->screen, "evolve", retrain->evolve, "c",
                     list_to_json(&retrain->c), "gamma", list_to_json(&retrain->gamma), "epsilon",
                     list_to_json(&retrain->epsilon), "hidden", list_to_json(&retrain->hidden), "seed", retrain->seed,
                     "folds", retrain->folds, "max_rows", retrain->max_rows, "accuracy_goal",
                     json_from_number(retrain->accuracy_goal), "pinned", pinned);
}

RetrainKeys *retrain_keys_from_json(const json_t *json) {
    const json_t *pinned = json_object_get(json, "pinned");
    RetrainKeys *keys = NEW(RetrainKeys, 1);
    keys->config = (RetrainConfig){.accuracy_goal = json_get_number(json, "accuracy_goal"),
                                   .max_rows = (int)json_get_integer(json, "max_rows", 0),
                                   .seed = (int)json_get_integer(json, "seed", 0),
                                   .folds = (int)json_get_integer(json, "folds", 0),
                                   .method = text_copy(json_get_text(json, "method")),
                                   .search = text_copy(json_get_text(json, "search")),
                                   .screen = text_copy(json_get_text(json, "screen")),
                                   .evolve = text_copy(json_get_text(json, "evolve")),
                                   .c = list_from_json(json_object_get(json, "c")),
                                   .gamma = list_from_json(json_object_get(json, "gamma")),
                                   .epsilon = list_from_json(json_object_get(json, "epsilon")),
                                   .hidden = list_from_json(json_object_get(json, "hidden"))};
    keys->inputs = json_array_size(pinned);
    keys->pinned = NEW(bool, keys->inputs);
    for (size_t i = 0; i < keys->inputs; i++)
        keys->pinned[i] = json_is_true(json_array_get(pinned, i));
    return keys;
}

RetrainKeys *retrain_keys_of(const MonitorConfig *monitor) {
    AUTO_FREE bool *pinned = NEW(bool, monitor->inputs.count);
    for (size_t i = 0; i < monitor->inputs.count; i++)
        pinned[i] = monitor->inputs.items[i].pinned;
    AUTO(json_t) borrowed = retrain_keys_to_json(&(RetrainKeys){monitor->retrain, monitor->inputs.count, pinned});
    return retrain_keys_from_json(borrowed);
}

void retrain_keys_destroy(RetrainKeys *keys) {
    if (!keys)
        return;
    const RetrainConfig *config = &keys->config;
    void *const owned[] = {
        config->method,      config->search,        config->screen,       config->evolve, config->c.items,
        config->gamma.items, config->epsilon.items, config->hidden.items, keys->pinned,   keys};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

uint64_t retrain_keys_hash(const RetrainKeys *keys) {
    AUTO(json_t) json = retrain_keys_to_json(keys);
    AUTO_FREE char *text = json_exact_text(json);
    return XXH3_64bits(text, strlen(text));
}

Status retrain_keys_apply(const RetrainKeys *keys, TrainSettings defaults, EnsembleSettings *settings, Error *error) {
    const RetrainConfig *config = &keys->config;
    TRY(train_set_word(&defaults, "method", config->method, error));
    TRY(train_set_word(&defaults, "search", config->search, error));
    TRY(train_set_word(&defaults, "screen", config->screen, error));
    TRY(train_set_word(&defaults, "evolve", config->evolve, error));
    TRY(train_set_list(&defaults, "c", config->c.items, config->c.count, error));
    TRY(train_set_list(&defaults, "gamma", config->gamma.items, config->gamma.count, error));
    TRY(train_set_list(&defaults, "epsilon", config->epsilon.items, config->epsilon.count, error));
    TRY(train_set_list(&defaults, "hidden", config->hidden.items, config->hidden.count, error));
    defaults.seed = (uint64_t)config->seed;
    defaults.folds = (size_t)config->folds;
    defaults.pinned = keys->pinned;
    *settings = (EnsembleSettings){defaults, (size_t)config->max_rows, config->accuracy_goal};
    return OK;
}
