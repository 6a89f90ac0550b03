/* A monitor's stored models at work outside the service, as they stood at some time. */
#pragma once

#include "daemon/engine/attribution.h"
#include "daemon/engine/exclusions.h"
#include "daemon/store/store.h"
#include "drivers/lab_result.h"

typedef struct {
    Store *store;
    const Config *config;
    size_t monitor;
    ModelSet *set; /* bound */
    Predictor *predictor;
    Attribution *attribution; /* may be NULL */
    Exclusions *exclusions;
} PastModel;

/* Like the service's, it has observed the lab results that were reported after its training, up to `known_at`. Gives
 * NULL if the set does not suit the monitor. The store and the config must outlive it. */
Status past_model_create(Store *store, const Config *config, size_t monitor, const ModelSet *set, Time known_at,
                         PastModel **model, Error *error);
void past_model_destroy(PastModel *model);
DEFINE_AUTO(PastModel, past_model_destroy)

/* Makes the frame's excluded features missing. True if it is of a running line, and still has most of its inputs. */
bool past_model_admits(const PastModel *model, const Frame *frame);

/* The accepted results that were cut from `from` to `to` and whose frames it can use, in reported order. */
Status past_model_results(const PastModel *model, Time from, Time to, TrainingRows **rows, Error *error);

/* Fills the job from the stored history. */
Status store_fill_frames(Store *store, const Config *config, FrameJob *job, Error *error);

/* The set in use, if it was made under the monitor's present definition; else NULL. */
Status store_current_models(Store *store, const Config *config, size_t monitor, ModelSet **set, Error *error);
