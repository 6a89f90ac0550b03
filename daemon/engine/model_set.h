/* The models that a monitor uses together. Once shared, a set never changes, so any thread may read it. */
#pragma once

#include <stdatomic.h>

#include "base/json.h"
#include "config/config.h"
#include "models/dataset.h"
#include "models/model.h"

typedef struct {
    atomic_int references;
    ARRAY(Model *) members; /* their inputs are named as feature_name() does */
    Dataset *rows;          /* that they were trained on; may be NULL */
    json_t *notes;          /* all else that the monitor's policy keeps with them; NULL for plain model files */
    char *definition;       /* what the features meant, from monitor_definition(); the engine fills it in */
    uint64_t files;         /* a checksum of the files that it was loaded from, or 0 */

    /* What the policy's prepare() built ahead, until the engine's thread takes it. */
    void *prepared;
    void (*discard_prepared)(void *prepared);
} ModelSet;

ModelSet *model_set_create(void);
ModelSet *model_set_share(ModelSet *set);
void model_set_release(ModelSet *set);
DEFINE_AUTO(ModelSet, model_set_release)

/* With a format version and a checksum. Written to a file, it is fit for `models:`. */
json_t *model_set_to_json(const ModelSet *set);
Status model_set_from_json(const json_t *json, ModelSet **set, Error *error);
Status model_set_save(const ModelSet *set, const char *path, Error *error);

/* A set's file, or a plain model file as a set of one. */
Status model_set_load(const char *path, ModelSet **set, Error *error);

/* Loads the files under a monitor's `models:` and checks them against its inputs. With no files the set is NULL. */
Status model_set_preload(const Config *config, size_t monitor, ModelSet **set, Error *error);

/* A text that changes whenever the meaning of the monitor's features or target does. Free it. */
char *monitor_definition(const Config *config, size_t index);
