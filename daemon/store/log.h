/* The engine's memory, and what a replay needs besides samples: events and configs. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/store.h"

Status store_keep(Store *store, const Record *record, Error *error);

/* An owner's records, in the order in which their keys were first kept. With a NULL owner, everyone's. */
Status store_recall(Store *store, const char *owner, RecordVisitor *visit, void *context, Error *error);

/* The same for the keys that start with `prefix`. */
Status store_recall_prefix(Store *store, const char *owner, const char *prefix, RecordVisitor *visit, void *context,
                           Error *error);

/* The state that a monitor saved, or with an empty owner the engine; NULL if there is none. */
Status store_saved_state(Store *store, const char *owner, json_t **state, Error *error);

Status store_event_add(Store *store, Time time, const json_t *event, Error *error);

typedef void EventVisitor(void *context, Time time, json_t *event);

/* In the order in which they were logged. The event is borrowed: take a reference to keep it. */
Status store_events(Store *store, Time from, Time to, EventVisitor *visit, void *context, Error *error);

/* A start or a reload of the service. */
typedef struct {
    Time time;
    const char *config_path, *config_text;
} Start;

Status store_start_add(Store *store, const Start *start, Error *error);

typedef void StartVisitor(void *context, const Start *start);

/* The latest so many, or with NONE all; oldest first. */
Status store_starts(Store *store, size_t latest, StartVisitor *visit, void *context, Error *error);
