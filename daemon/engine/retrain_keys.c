#include "daemon/engine/retrain_keys.h"

static json_t *list_to_json(const NumberList *list) {
    return json_from_numbers(list->items, list->count);
}

json_t *retrain_keys_to_json(const RetrainConfig *retrain) {
    return json_pack("{ss? ss? ss? ss? so so so so si si si so}", "method", retrain->method, "search", retrain->search,
                     "screen", retrain->screen, "evolve", retrain->evolve, "c", list_to_json(&retrain->c), "gamma",
                     list_to_json(&retrain->gamma), "epsilon", list_to_json(&retrain->epsilon), "hidden",
                     list_to_json(&retrain->hidden), "seed", retrain->seed, "folds", retrain->folds, "max_rows",
                     retrain->max_rows, "accuracy_goal", json_from_number(retrain->accuracy_goal));
}

Status retrain_keys_apply(const json_t *keys, TrainSettings *settings, Error *error) {
    static const char *const words[] = {"method", "search", "screen", "evolve"};
    static const char *const lists[] = {"c", "gamma", "epsilon", "hidden"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        TRY(train_set_word(settings, words[i], json_get_text(keys, words[i]), error));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *list = json_object_get(keys, lists[i]);
        AUTO_FREE double *values = NEW(double, json_array_size(list));
        if (json_to_numbers(list, values, json_array_size(list)))
            TRY(train_set_list(settings, lists[i], values, json_array_size(list), error));
    }
    settings->seed = (uint64_t)json_get_integer(keys, "seed", (int64_t)settings->seed);
    settings->folds = (size_t)json_get_integer(keys, "folds", (int64_t)settings->folds);
    return OK;
}
