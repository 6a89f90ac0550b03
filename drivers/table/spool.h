/* Puts any number of timed entries in order, in bounded memory: sorted runs go to a temporary file, and are merged as
 * they are read. Entries of one time keep the order in which they were added. */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

typedef struct Spool Spool;

typedef struct {
    Time time;
    const void *bytes; /* NULL after the last; aligned to 4, and valid until the next is read */
} SpoolEntry;

Status spool_create(size_t run_bytes, Spool **spool, Error *error);
void spool_destroy(Spool *spool);
DEFINE_AUTO(Spool, spool_destroy)

/* Gives room for the entry's bytes, to be filled before the next call. */
Status spool_add(Spool *spool, Time time, size_t size, void **room, Error *error);

/* Ends the adding, and starts a reading from the first entry. */
Status spool_rewind(Spool *spool, Error *error);
Status spool_next(Spool *spool, SpoolEntry *entry, Error *error);
