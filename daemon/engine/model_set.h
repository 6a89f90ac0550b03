/* The models that a monitor uses together. Once shared, a set never changes, so any thread may read it. */
#pragma once

#include <stdatomic.h>

#include "daemon/engine/lags.h"
#include "models/ensemble/predictor.h"
#include "models/ensemble/train_fixed.h"
#include "models/ensemble/train_online.h"

/* What a lab monitor's training keeps with its ensemble. */
typedef struct {
    OnlineHistory history;
    uint64_t settings; /* from retrain_keys_hash() */
    RowKeys left_out;  /* results that it was offered and that are not among its rows */
} LabTraining;

/* It holds either model files from `millwatch train`, or what a monitor's own training made. */
typedef struct {
    atomic_int references;
    char *definition; /* what the features meant, from monitor_definition(); the engine fills it in */
    uint64_t files;   /* a checksum of the files that it was loaded from, or 0 */

    ARRAY(Model *) plain; /* the model files; their inputs are found by name */

    /* NULL for model files, until model_set_bind(). The features are the monitor's in their order, whatever their
     * names. */
    Ensemble *ensemble;
    TrainingRows *rows;
    Lags lags;
    MonitorKind kind; /* says which of the next two a trained set has */
    LabTraining lab;
    FixedPeriod period;

    /* From model_set_prepare(), until the engine's thread takes them. */
    Predictor *predictor;
    Experience *experience;
} ModelSet;

ModelSet *model_set_create(void);
ModelSet *model_set_share(ModelSet *set);
void model_set_release(ModelSet *set);
DEFINE_AUTO(ModelSet, model_set_release)

static inline bool model_set_is_trained(const ModelSet *set) {
    return set && set->ensemble && !set->plain.count;
}

/* Its SVRs, networks and ridge regressions; NULL after the last. */
const Model *model_set_model(const ModelSet *set, size_t index);
size_t model_set_model_count(const ModelSet *set);

/* A set with an ensemble and rows for a monitor's inputs, which `inputs` names: a share of a trained set, or a new one
 * made from model files. NULL if `set` is, or if it was trained for another kind of monitor or number of inputs. */
ModelSet *model_set_bind(const ModelSet *set, MonitorKind kind, const TrainingRows *inputs);
ModelSet *model_set_for_monitor(const ModelSet *set, const MonitorConfig *monitor);

/* For a bound set: a predictor that has observed nothing and borrows from the set; and the conditions of its rows, or
 * NULL if they are too few. The caller owns them. */
Predictor *model_set_predictor(ModelSet *set);
Experience *model_set_experience(ModelSet *set);

/* Makes those two ahead of time, on any thread, before the set is shared. Leaving it out changes no result. */
void model_set_prepare(ModelSet *set);

/* With a format version and a checksum. Written to a file, it is fit for `models:`. */
json_t *model_set_to_json(const ModelSet *set);
Status model_set_from_json(const json_t *json, ModelSet **set, Error *error);
Status model_set_save(const ModelSet *set, const char *path, Error *error);

/* Sets the checksum of a set's JSON to that of its content. */
void model_set_json_seal(json_t *json);

/* A set's file, or a plain model file as a set of one. */
Status model_set_load(const char *path, ModelSet **set, Error *error);

/* Loads the files under a monitor's `models:` and checks them against its inputs. With no files the set is NULL. */
Status model_set_preload(const Config *config, size_t monitor, ModelSet **set, Error *error);

/* A text that changes whenever the meaning of the monitor's features or target does. Free it. */
char *monitor_definition(const Config *config, size_t index);
