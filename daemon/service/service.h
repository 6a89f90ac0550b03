/* millwatchd. The main thread owns the engine and never waits for a device, a client, the disk or the journal: other
 * threads do that, and reach the engine through `inbox`. */
#pragma once

#include <pthread.h>

#include "daemon/service/clock.h"
#include "daemon/service/journal.h"
#include "daemon/service/mailbox.h"
#include "daemon/service/site.h"
#include "daemon/store/writer.h"

typedef struct Links Links;
typedef struct Jobs Jobs;

typedef struct {
    /* For any thread. */
    char *config_path, *state_dir;
    Mailbox *inbox;
    Journal *journal;
    StoreWriter *writer; /* but only to flush it */

    /* A client's thread holds this to change the lab's record, the models or the config. It may then read `site`. */
    pthread_mutex_t changing;
    Site *site;

    /* For the engine's thread. */
    Engine *engine;
    EngineOutputs outputs;
    LiveClock clock;
    Links *links;
    Jobs *jobs;
    Time started;
    char *store_trouble;
    bool summary_stale; /* the status line is due again */
} Service;

/* Opens the store, starts the engine and starts to poll. The site's zone must be the local one already. */
Status service_create(Site *site, Journal *journal, Service **service, Error *error);

/* Stops polling and writes what is not yet on disk. */
Status service_stop(Service *service, Error *error);

void service_destroy(Service *service);
DEFINE_AUTO(Service, service_destroy)

/* Starts the engine afresh from the store, with `site`, which may be the one in use. On failure the old one runs on. */
Status service_restart(Service *service, Site *site, Error *error);

/* The time for an event that happens now. */
Time service_stamp(Service *service);

/* Runs the ticks up to `now`. */
void service_advance(Service *service, Time now);

/* Records a step of the wall clock, if there was one. */
void service_follow_wall_clock(Service *service);

/* What `millwatch status --json` prints. */
json_t *service_status(Service *service, bool with_tags);
