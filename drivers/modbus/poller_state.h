/* What poller.c, which polls, shares with poller_report.c, which says how that went. */
#pragma once

#include "drivers/modbus/agreement.h"
#include "drivers/modbus/block.h"
#include "drivers/modbus/heartbeat.h"
#include "drivers/modbus/poller.h"

enum { MISSES_OF_A_DEAD_UNIT = 2 };

typedef struct {
    int id;
    Block *blocks;
    size_t block_count;
    int misses;         /* requests in a row that brought no reply */
    Outcome fault;      /* the last of them */
    uint64_t silent_in; /* the cycle in which it last timed out */
    size_t retry_from;  /* the point after the request that last met silence */
    Backoff backoff;
    size_t attempts; /* to revive it; each takes another request, in case it ignores some */
    bool listed_dead;
} Unit;

struct Poller {
    const PollPlan *plan;
    PollScope scope;
    Connection *connection;
    Block *blocks; /* one for each request of the plan */
    ARRAY(Unit) units;
    char **texts; /* for each text point, its room */

    Agreement *agreement; /* NULL without formulas */

    uint64_t cycle_number, request_number;
    Time tick;
    Time spare_until; /* on the boot clock */
    size_t extras;    /* requests of this cycle that could have waited */
    Cycle cycle;

    bool unreachable;
    Backoff reconnect;
    Time next_revival;
    Heartbeat heartbeat;
    Pulse pulse;
    DeadUnit *dead_units;
    AddressSpan last_fault_span;
    Outcome last_fault;
    uint64_t faults_revision;
};

static inline bool is_dead(const Unit *unit) {
    return unit->misses >= MISSES_OF_A_DEAD_UNIT;
}

static inline bool any_unit_lives(const Poller *poller) {
    for (size_t i = 0; i < poller->units.count; i++)
        if (!is_dead(&poller->units.items[i]))
            return true;
    return false;
}

void poller_update_health(Poller *poller);
