/* Walks the stored samples of a span in time order, merging the tables that hold them. */
#pragma once

#include "daemon/store/sample_block.h"
#include "daemon/store/store.h"

enum {
    FROM_IMPORTED = 1 << 0,
    FROM_MEANS = 1 << 1,
    FROM_RAW = 1 << 2,
    FROM_ALL = FROM_IMPORTED | FROM_MEANS | FROM_RAW,
    FROM_SET_ASIDE = 1 << 3,
    SKIP_DAMAGED = 1 << 4,
};

typedef struct Cursor Cursor;

/* Use it within a transaction. The maps, for polled and for imported samples, are as for sample_block_unpack(). */
Cursor *cursor_create(Store *store, unsigned flags, const TagMap *polled, const TagMap *imported, Time from, Time to);
void cursor_destroy(Cursor *cursor);
DEFINE_AUTO(Cursor, cursor_destroy)

/* The batch is valid until the next call. False at the end and on failure. */
bool cursor_next(Cursor *cursor, SampleBatch *batch);
Status cursor_status(const Cursor *cursor, Error *error);

/* The start of the first damaged block that was skipped, or NEVER. */
Time cursor_damage(const Cursor *cursor);
