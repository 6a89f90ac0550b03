/* A monitor's `retrain:` keys on their way to the trainers, through a TrainingJob's settings. */
#pragma once

#include "config/config.h"
#include "models/train.h"

json_t *retrain_keys_to_json(const RetrainConfig *retrain);

/* Changes only what the site has set. */
Status retrain_keys_apply(const json_t *keys, TrainSettings *settings, Error *error);
