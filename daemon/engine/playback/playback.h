/* An engine driven in simulated time, with its jobs done at once and its records held in memory. */
#pragma once

#include "daemon/engine/engine.h"

typedef struct {
    void *context;
    void (*estimated)(void *context, size_t monitor, const Estimate *estimate); /* each may be NULL */
    void (*alerted)(void *context, const AlertEvent *event);
    void (*reviewed)(void *context, size_t monitor, const Round *round, ModelSet *set);
    void (*kept)(void *context, const Record *record);
    Time start;        /* what comes before is history: no ticks, and no training until then. 0 for none */
    Duration remember; /* how far back lab results and baselines can reach; 0 for all the way */
    bool follow_rows;  /* the period is the record's own, so the first tick falls on a row */
    bool one_config;   /* it is never restarted, so it keeps no records, and only the tags that its monitors read */
    bool replayed;     /* as EnginePast has it */
    const Archive *archive; /* that holds all the samples to come, so that none need be remembered; may be NULL */
    Changes changes;
    /* All the results that will be entered, in that order. They are updated in place, not copied. May be NULL. */
    LabResults *results;
} PlaybackOptions;

typedef struct Playback Playback;

/* Fails only if the config's model files do not load. */
Status playback_create(const Config *config, const PlaybackOptions *options, Playback **playback, Error *error);
void playback_destroy(Playback *playback);
DEFINE_AUTO(Playback, playback_destroy)

/* Until the engine starts, shifts its ticks to meet rows that are off the multiples of their spacing. Otherwise each
 * estimate would be up to a row behind the lab sample that it is scored against. */
void playback_meet_row(Playback *playback, const SampleBatch *row);

/* Events, in time order. */
void playback_samples(Playback *playback, const SampleBatch *batch);
void playback_advance(Playback *playback, Time now);
Status playback_request(Playback *playback, Time now, const json_t *request, json_t **reply, Error *error);

/* Enters a result at its reported time: numbered, and replacing what it corrects. One that has an id was admitted
 * already, and keeps its standing; another is held if it is doubtful. */
LabResult playback_lab(Playback *playback, LabResult result);

/* Withdraws or confirms an earlier result. */
void playback_lab_standing(Playback *playback, Time now, int64_t id, LabStanding standing);

/* Saves the engine and starts a new one from its records, with the same tags in `config`, which may be the same. */
Status playback_restart(Playback *playback, const Config *config, Time now, Error *error);

/* The same without saving first. */
Status playback_crash(Playback *playback, const Config *config, Time now, Error *error);

/* Frees the engine, and hands over its holds. No event may follow; the archive stays. */
Holds playback_finish(Playback *playback);

/* For all other events and queries; valid until a restart. NULL before the first event from `start` on. */
Engine *playback_engine(Playback *playback);

/* The models last put to work, or NULL. */
ModelSet *playback_models(Playback *playback, size_t monitor);

/* All the samples so far. */
const Archive *playback_archive(const Playback *playback);
