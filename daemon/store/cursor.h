/* Walks the stored samples of a span in time order, merging the tables that hold them. */
#pragma once

#include "daemon/store/sample_block.h"
#include "daemon/store/store.h"

enum {
    FROM_IMPORTED = 1 << 0,
    FROM_MEANS = 1 << 1,
    FROM_RAW = 1 << 2,
    FROM_ALL = FROM_IMPORTED | FROM_MEANS | FROM_RAW,
    SKIP_DAMAGED = 1 << 3,
};

typedef struct Cursor Cursor;

/* Use it within a transaction. The map is as for sample_block_unpack(). */
Cursor *cursor_create(Store *store, unsigned flags, const TagMap *map, Time from, Time to);
void cursor_destroy(Cursor *cursor);
DEFINE_AUTO(Cursor, cursor_destroy)

/* The batch is valid until the next call. False at the end and on failure. */
bool cursor_next(Cursor *cursor, SampleBatch *batch);
Status cursor_status(const Cursor *cursor, Error *error);
