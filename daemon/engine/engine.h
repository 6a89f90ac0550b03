/* The engine is a function of an ordered log of events. It has no clock, no I/O and no thread: the service, replay and
 * the scenario tests all drive it alike.
 *
 * An event at time T first runs the ticks before T. The tick at T runs on engine_advance(T) or on a later event, so it
 * sees all events at T. Times must not go back, and must be later than the last engine_advance(). */
#pragma once

#include "daemon/engine/alerts/event.h"
#include "daemon/engine/frame.h"
#include "daemon/engine/holds/hold.h"
#include "daemon/engine/signals/signals.h"
#include "daemon/engine/training.h"
#include "drivers/lab_result.h"

/* A piece of the engine's memory. Keeping one replaces the one with the same owner and key; size 0 removes it. */
typedef struct {
    const char *owner; /* a monitor's name, or "" for the engine */
    const char *key;
    const void *bytes;
    size_t size;
} Record;

typedef void RecordVisitor(void *context, const Record *record);

/* Called from within the engine's functions, so they must not call it back or block. Arguments are borrowed, but for
 * the jobs, which pass to the callee and come back through engine_frames() and engine_trained(). */
typedef struct {
    void *context;
    void (*estimated)(void *context, size_t monitor, const Estimate *estimate);
    void (*alerted)(void *context, const AlertEvent *event);
    void (*reviewed)(void *context, size_t monitor, const Round *round, ModelSet *set); /* the set may be NULL */
    void (*keep)(void *context, const Record *record);
    void (*logged)(void *context, Time time, json_t *event); /* all but samples, for a replay; may be NULL */
    void (*fetch)(void *context, FrameJob *job);             /* answer each monitor's in order */
    void (*train)(void *context, TrainingJob *job);          /* a monitor has at most one out */
} EngineOutputs;

typedef struct {
    ModelSet *stored;    /* of the last round that has a model number, or NULL */
    int model;           /* that number, or 0 */
    ModelSet *preloaded; /* from model_set_preload() */
    char *definition;    /* in place of monitor_definition()'s, or NULL */
    char *withheld;      /* why the monitor may neither estimate nor train, or NULL */
} PastModels;

/* What the engine starts from. It is only borrowed during engine_create(). Any part may be zero. */
typedef struct {
    void *context;
    void (*recall)(void *context, const char *owner, RecordVisitor *visit, void *visit_context);
    const LabResults *results; /* the accepted and held ones, in reported order */
    const PastModels *models;  /* one for each monitor */
    Archive archive;           /* to refill the recent history */
    Duration phase;            /* ticks fall this long after the multiples of their period, to meet a record's rows */
    Changes changes;           /* of the plant, as people noted them */
    bool replayed;             /* the samples come from a record, which may have gaps */
} EnginePast;

typedef struct Engine Engine;

/* The config must outlive it. A reload is engine_save(), engine_destroy() and this; jobs that are out are dropped. */
Engine *engine_create(const Config *config, const EngineOutputs *outputs, const EnginePast *past, Time now);
void engine_destroy(Engine *engine);
DEFINE_AUTO(Engine, engine_destroy)

/* Keeps whatever state changed since the last call. The engine does so itself with each alert and action. */
void engine_save(Engine *engine);

Time engine_next_tick(const Engine *engine);
void engine_advance(Engine *engine, Time now);

/* Whether every monitor is without data, so that a long gap can be crossed in one step. */
bool engine_lacks_data(const Engine *engine);

/* Samples of polled or file tags; the engine works out the derived ones. */
void engine_samples(Engine *engine, const SampleBatch *batch);

/* Call on each change. `unit_id` is -1 for the whole link; `trouble` is NULL when it is well. */
void engine_link(Engine *engine, Time now, size_t link, int unit_id, const char *trouble);

/* Raises a `system` alert on a subject such as "store", or clears it when `trouble` is NULL. */
void engine_system(Engine *engine, Time now, const char *subject, const char *trouble);

/* A stored entry that is new or whose standing changed. For a correction, give the old entry and then the new. */
void engine_lab(Engine *engine, Time now, const LabResult *result);

/* These take the job and the outcome's set. */
void engine_frames(Engine *engine, Time now, FrameJob *job);
void engine_trained(Engine *engine, Time now, size_t monitor, TrainingOutcome outcome);

/* Puts a stored set to work under the next number: VERDICT_APPROVED or VERDICT_ROLLED_BACK. */
Status engine_activate(Engine *engine, Time now, size_t monitor, ModelSet *set, Verdict verdict, const char *reason,
                       Error *error);

/* An operator's request. Times in it are integers, and "author" says who asks.
 *   {"command": "ack", "subject", "kind"?}            {"command": "shelve", "subject", "kind"?, "until", "reason"}
 *   {"command": "unshelve", "subject", "kind"?}       {"command": "retrain" | "pin" | "unpin", "monitor"}
 *   {"command": "exclude", "subject", "from", "to", "reason"}      {"command": "include", "id"}
 *   {"command": "baseline", "subject", "action": "start" | "extend", "from"?, "to"?}
 *   {"command": "release" | "downgrade" | "scrap", "id", "by", "note"?} closes a hold
 *   {"command": "refresh"} after history was imported
 * The reply has a "message" for people. These change nothing: "exclusions", "advise", and "baseline" with "show". */
Status engine_request(Engine *engine, Time now, const json_t *request, json_t **reply, Error *error);

/* {"monitors", "alerts", "holds", "lines"}, as `millwatch status --json` prints them. */
json_t *engine_status(const Engine *engine);

/* A tag's latest reading, and that as an object whose one member has the tag's name. */
Reading engine_reading(const Engine *engine, size_t tag);
json_t *reading_to_json(const TagConfig *tag, Reading reading);

size_t engine_alerts_raised(const Engine *engine);
const Estimate *engine_estimate(const Engine *engine, size_t monitor);

/* All that there have been, by id; valid until the next event. */
const Holds *engine_holds(const Engine *engine);

/* After this, the engine can only be destroyed. */
Holds engine_take_holds(Engine *engine);

json_t *estimate_to_json(const Estimate *estimate);
