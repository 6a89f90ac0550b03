/* One connection to the SQLite file in a state directory, for use by one thread at a time. What a config no longer
 * has stays readable. Ranges include both ends; NO_TIME and NEVER leave one open.
 * The service writes through writer.h. */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

#define STORE_FILE "millwatch.db"

typedef struct Store Store;

typedef enum {
    STORE_READ,  /* the store must exist */
    STORE_PEEK,  /* the same, but of an older format only the definitions are there, and the file stays as it is */
    STORE_WRITE, /* makes the directory and the store if need be */
    STORE_OWN,   /* the same, for a caller that holds the state directory's lock */
} StoreAccess;

/* Migrates an older format, unless an older service runs on it. Refuses a newer, damaged or emptied store and leaves it
 * untouched. Opening for writing puts it on record, as a note, if the store has lost commits. */
Status store_open(const char *state_dir, StoreAccess access, Store **store, Error *error);
void store_close(Store *store);
DEFINE_AUTO(Store, store_close)

bool store_exists(const char *state_dir);

/* Each writing function is atomic and on disk when it returns. To make several one, put them between these two, which
 * nest. store_end() commits if `status` is OK and else rolls back; it returns the outcome. */
Status store_begin(Store *store, Error *error);
Status store_end(Store *store, Status status, Error *error);

/* The latest time at which the service recorded anything, or NO_TIME. Of an import, the
 * time at which it was made counts, not those of its rows. */
Status store_last_time(Store *store, Time *time, Error *error);
