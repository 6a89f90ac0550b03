/* One connection to the SQLite file in a state directory, for use by one thread at a time. Tags and monitors are kept
 * by name, so what a config no longer has stays readable. Ranges include both ends; NO_TIME and NEVER leave one open.
 * The service writes through writer.h. */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

#define STORE_FILE "millwatch.db"

typedef struct Store Store;

typedef enum {
    STORE_READ,  /* the store must exist */
    STORE_WRITE, /* makes the directory and the store if need be, and migrates an older format */
} StoreAccess;

/* Refuses a newer or damaged store and leaves it untouched. Installs the stored steps of the wall clock. */
Status store_open(const char *state_dir, StoreAccess access, Store **store, Error *error);
void store_close(Store *store);
DEFINE_AUTO(Store, store_close)

bool store_exists(const char *state_dir);

/* Each writing function is atomic and on disk when it returns. To make several one, put them between these two, which
 * nest. store_end() commits if `status` is OK and else rolls back; it returns the outcome. */
Status store_begin(Store *store, Error *error);
Status store_end(Store *store, Status status, Error *error);

/* The latest time at which the service recorded anything, or NO_TIME. Imports do not count. */
Status store_last_time(Store *store, Time *time, Error *error);

/* Installs the wall clock's steps that were stored since. For readers that run for long. */
Status store_follow_clock(Store *store, Error *error);
