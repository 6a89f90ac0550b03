/* A copy of a monitor's `retrain:` keys and of its inputs' pins, which a training job takes with it. */
#pragma once

#include "config/config.h"
#include "models/ensemble/training.h"

/* It owns its texts and lists. */
typedef struct {
    RetrainConfig config;
    size_t inputs;
    bool *pinned;
} RetrainKeys;

RetrainKeys *retrain_keys_of(const MonitorConfig *monitor);
void retrain_keys_destroy(RetrainKeys *keys);

/* `defaults` with what the site has set. The result borrows from the keys. */
Status retrain_keys_apply(const RetrainKeys *keys, TrainSettings defaults, EnsembleSettings *settings, Error *error);

/* Changes when any key does. */
uint64_t retrain_keys_hash(const RetrainKeys *keys);

json_t *retrain_keys_to_json(const RetrainKeys *keys);
RetrainKeys *retrain_keys_from_json(const json_t *json);
