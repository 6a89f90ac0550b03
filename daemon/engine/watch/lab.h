/* The alerts of a monitor whose target the lab measures: limit, drift, model, novelty and lab. */
#pragma once

#include "daemon/engine/monitor.h"
#include "models/detectors/experience.h"

/* A lab result beside what the monitor said of that material before it knew the result. */
typedef struct {
    int64_t id;
    Time sampled, reported;
    double value;
    double estimate;     /* as published; NaN if there was none */
    double uncorrected;  /* the same without the bias correction */
    double deviation;    /* that the result was expected to have from it, or NaN */
    bool held;           /* awaits review; otherwise accepted */
    const char *product; /* NULL or empty if unknown */
} WatchedResult;

/* The watch looks no further back than this many results. */
enum { WATCHED_RESULTS = 1000 };

typedef struct LabWatch LabWatch;

/* `saved` is from lab_watch_save(), or NULL. Results and experience are not saved: give them again. */
LabWatch *lab_watch_create(Monitor *monitor, const json_t *saved);
void lab_watch_destroy(LabWatch *watch);
json_t *lab_watch_save(const LabWatch *watch);

/* Call last in every tick, whatever the state. It calls the policy's value_if(). */
void lab_watch_tick(LabWatch *watch, const Frame *frame, const Estimate *estimate);

/* Call after any change to the results, with the accepted and held ones in reported order. They are judged afresh, so
 * a correction undoes what the wrong entry did. Borrowed for the call. */
void lab_watch_results(LabWatch *watch, const WatchedResult *results, size_t count);

/* Whether the latest results disagree with the models, which is a reason to retrain at once. */
bool lab_watch_disagrees(const LabWatch *watch);

/* Takes the conditions that the models were trained on, or NULL. Call whenever the models change. */
void lab_watch_experience(LabWatch *watch, Experience *experience);

/* As attribution_causes(), against the product's usual levels, but ranked by cause_rank(). */
json_t *lab_watch_causes(const LabWatch *watch, const Frame *frame);

/* NONE if the frame is inside that experience; otherwise the input that is furthest out. */
size_t lab_watch_unfamiliar(const LabWatch *watch, const Frame *frame);
