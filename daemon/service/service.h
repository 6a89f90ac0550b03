/* millwatchd. The main thread owns the engine and never waits for a device, a client, the disk or the journal: other
 * threads do that, and reach the engine through `inbox`. */
#pragma once

#include <pthread.h>

#include "daemon/service/clock.h"
#include "daemon/service/journal.h"
#include "daemon/service/mailbox.h"
#include "daemon/service/site.h"
#include "daemon/store/definitions/definitions.h"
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
    char *store_trouble, *clock_trouble;
    Duration judged_error; /* of the wall clock, behind that trouble */
    bool summary_stale;    /* the status line is due again */
} Service;

/* Opens the store, starts the engine and starts to poll. The site's zone must be the local one already. */
Status service_create(Site *site, Journal *journal, Service **service, Error *error);

/* Stops polling and writes what is not yet on disk. */
Status service_stop(Service *service, Error *error);

void service_destroy(Service *service);
DEFINE_AUTO(Service, service_destroy)

/* Starts the engine afresh from the store, with `site`, which may be the one in use. On failure the old one runs on.
 * The training rows are made anew if `effects` says so, before or after. */
Status service_restart(Service *service, Site *site, ConfigEffects *effects, Error *error);

/* The same after the record has moved in time, when the old engine must not save or run on. A failure ends the process.
 */
void service_resume(Service *service);

/* Waits for work on the store's thread, and feeds the watchdog meanwhile. */
Status service_run_on_store(Service *service, StoreWork *work, void *context, Error *error);

/* The time for an event that happens now. */
Time service_stamp(Service *service);

/* Runs the ticks up to `now`. */
void service_advance(Service *service, Time now);

/* Before the first engine. */
Status service_start_clock(Service *service, Error *error);

/* Follows a step of the wall clock or a change of its zone, if there was one. */
void service_follow_wall_clock(Service *service);

/* What `millwatch status --json` prints, but for the tags. */
json_t *service_status(Service *service);
