/* Reads a link's tags one cycle at a time, on the caller's thread, and keeps faults from spreading: a dead unit, an
 * ignored request or a refused address is set aside and tried now and then. */
#pragma once

#include "drivers/modbus/connection.h"
#include "drivers/modbus/plan.h"

typedef struct Poller Poller;

typedef enum {
    POLL_AS_PLANNED,
    POLL_EVERYTHING, /* for commissioning: each tag in each cycle, and none held back until the first heartbeat */
} PollScope;

/* Valid until the poller is next used. Each sample's `tag` is an index into the plan's points. */
typedef struct {
    Sample *samples;
    const char **texts; /* NULL if the link has no text tag */
    size_t count;
    LinkHealth health;
} Cycle;

/* The plan and the interrupt must outlive it. */
Poller *poller_create(const PollPlan *plan, PollScope scope, Interrupt *interrupt);
void poller_destroy(Poller *poller);

/* `tick` is when the cycle was due, on any clock that never goes back. */
const Cycle *poller_poll(Poller *poller, Time tick);

/* Call it once the cycle is handed on, so that the live units' values do not wait: it may try a dead unit. */
void poller_finish_cycle(Poller *poller);

/* How the latest cycle read a point. `words` is NULL unless it was answered. */
typedef struct {
    const uint16_t *words;
    Outcome outcome;
} PointReading;

PointReading poller_reading(const Poller *poller, size_t point);

bool poller_heartbeat_stopped(const Poller *poller);

Connection *poller_connection(const Poller *poller);

/* {"up", "reason", "last_fault", "dead_units", "refused_tags"}, and a number that changes when that may have. */
json_t *poller_faults(const Poller *poller);
uint64_t poller_faults_revision(const Poller *poller);
