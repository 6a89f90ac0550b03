/* What the store must know of a config's tags and monitors, and the ids that it keeps them under. */
#pragma once

#include "config/config.h"
#include "daemon/store/sample_block.h"
#include "daemon/store/store.h"

typedef struct {
    uint32_t name; /* its place in the roster's `names` */
    bool stepwise; /* a mean of its values would be nonsense */
    bool derived;  /* so it is not stored */
    bool polled;   /* the service has stored a good value */
    bool imported; /* this roster has stored a value from a file */
    Time first;    /* of its stored samples, or NEVER */
} RosterTag;

typedef struct {
    char *name;
    int64_t id;
} RosterMonitor;

/* In the config's order. */
typedef struct {
    ARRAY(RosterTag) tags;
    Bytes names;
    TagColumn *columns; /* one for each tag */
    ARRAY(RosterMonitor) monitors;
    StoreConfig retention;
    bool enrolled; /* the ids and first times are known. Clear it after a rollback */
} Roster;

Roster *roster_create(const Config *config);
void roster_destroy(Roster *roster);
DEFINE_AUTO(Roster, roster_destroy)

/* Finds or makes the ids, and notes which tags start with these rows. Call it in the transaction that stores them. */
Status roster_enrol(Roster *roster, Store *store, const SampleRows *rows, bool polled, Error *error);
