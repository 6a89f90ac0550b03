#include "daemon/store/cursor.h"

#include "daemon/store/raw.h"
#include "daemon/store/sql.h"

/* In the order of the flags. */
static const char *const block_queries[] = {
    "SELECT first, samples FROM imported WHERE id >= ? ORDER BY id",
    "SELECT first, samples FROM means WHERE id >= ? ORDER BY id",
    "SELECT first, samples FROM raw WHERE id >= ? ORDER BY id",
    "SELECT first, samples FROM set_aside WHERE last >= ? ORDER BY first",
};

typedef struct {
    Query *blocks;
    const TagMap *map;
    SampleRows rows;
    size_t next;
    Time from;
    bool ended;
} Source;

struct Cursor {
    Source sources[COUNT_OF(block_queries)];
    Time to, damage;
    bool skip_damaged;
    Status status;
    Error error;
};

Cursor *cursor_create(Store *store, unsigned flags, const TagMap *polled, const TagMap *imported, Time from, Time to) {
    Cursor *cursor = NEW(Cursor, 1);
    *cursor = (Cursor){.to = to, .damage = NEVER, .skip_damaged = flags & SKIP_DAMAGED};
    Time raw_from;
    cursor->status = mark_get(store, MARK_RAW, &raw_from, &cursor->error);
    for (size_t i = 0; i < COUNT_OF(block_queries); i++) {
        Source *source = &cursor->sources[i];
        source->from = 1U << i == FROM_RAW ? MAX(from, raw_from) : from;
        source->map = 1U << i == FROM_IMPORTED ? imported : polled;
        source->ended = !(flags & 1U << i);
        if (!source->ended)
            source->blocks = QUERY(store, block_queries[i], INTEGER(source->from));
    }
    return cursor;
}

void cursor_destroy(Cursor *cursor) {
    for (size_t i = 0; cursor && i < COUNT_OF(cursor->sources); i++) {
        query_destroy(cursor->sources[i].blocks);
        sample_rows_free(&cursor->sources[i].rows);
    }
    free(cursor);
}

static void load_block(Cursor *cursor, Source *source) {
    source->next = 0;
    sample_rows_clear(&source->rows);
    source->ended = !query_next(source->blocks) || query_integer(source->blocks, 0) - RAW_DISORDER > cursor->to;
    if (!source->ended && query_integer(source->blocks, 0) <= cursor->to) {
        size_t size;
        const void *bytes = query_blob(source->blocks, 1, &size);
        const bool damaged = !sample_block_unpack(bytes, size, source->map, &source->rows);
        if (damaged)
            cursor->damage = MIN(cursor->damage, query_integer(source->blocks, 0));
        if (damaged && !cursor->skip_damaged) {
            AUTO_FREE char *what =
                text_format("the samples from %s fail their checksum", time_iso(query_integer(source->blocks, 0)).text);
            query_damaged(source->blocks, what);
        }
    }
    if (cursor->status == OK)
        cursor->status = query_status(source->blocks, &cursor->error);
}

/* Moves to the next row that has samples, and gives its time, or NEVER. */
static Time peek(Cursor *cursor, Source *source) {
    while (!source->ended) {
        if (source->next == source->rows.rows.count) {
            load_block(cursor, source);
            continue;
        }
        const SampleRow *row = &source->rows.rows.items[source->next];
        if (row->time > cursor->to)
            source->ended = true;
        else if (row->time >= source->from && row->start < row->end)
            return row->time;
        else
            source->next++;
    }
    return NEVER;
}

bool cursor_next(Cursor *cursor, SampleBatch *batch) {
    Source *earliest = NULL;
    Time time = NEVER;
    for (size_t i = 0; i < COUNT_OF(cursor->sources); i++) {
        const Time next = peek(cursor, &cursor->sources[i]);
        if (next < time) {
            time = next;
            earliest = &cursor->sources[i];
        }
    }
    if (!earliest || cursor->status != OK)
        return false;
    *batch = sample_rows_batch(&earliest->rows, earliest->next++);
    return true;
}

Status cursor_status(const Cursor *cursor, Error *error) {
    if (cursor->status != OK)
        *error = cursor->error;
    return cursor->status;
}

Time cursor_damage(const Cursor *cursor) {
    return cursor->damage;
}
