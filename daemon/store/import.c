/* Imported blocks never overlap in time. New rows are merged into the blocks that they fall in, and those that fall
 * between blocks make new ones. */
#include "daemon/store/import.h"

#include <math.h>

#include "daemon/store/cursor.h"
#include "daemon/store/roster.h"
#include "daemon/store/sql.h"

/* A transaction is short enough not to hold up the service, and a block small enough for reading a short span. */
enum { TRANSACTION_BYTES = 4 << 20, BLOCK_SAMPLES = 16384, BLOCK_ROWS = 32 };

struct StoreImport {
    Store *store;
    Roster *roster;
    SampleRows given; /* in time order, by tag index */
    SampleRows fresh; /* the same by id, without what the service recorded */
    SampleRows stored, merged;
    size_t id_limit;
    size_t *places; /* by id: 1 + the place of its latest sample in `merged` */
    ImportCounts counts;
    Status status;
    Error error;
};

StoreImport *store_import_create(Store *store, const Config *config) {
    StoreImport *import = NEW(StoreImport, 1);
    import->store = store;
    import->roster = roster_create(config);
    return import;
}

void store_import_destroy(StoreImport *import) {
    if (!import)
        return;
    roster_destroy(import->roster);
    sample_rows_free(&import->given);
    sample_rows_free(&import->fresh);
    sample_rows_free(&import->stored);
    sample_rows_free(&import->merged);
    free(import->places);
    free(import);
}

static void note_good_minutes(const SampleBatch *batch, Time *good_minutes) {
    for (size_t i = 0; i < batch->count; i++)
        if (batch->samples[i].quality == QUALITY_GOOD)
            good_minutes[batch->samples[i].tag] = time_floor(batch->time, MINUTE);
}

/* Two sources for one tag at one time would alternate, so the service's own values win. */
static Status leave_out_recorded(StoreImport *import, Error *error) {
    const SampleRows *given = &import->given;
    const Time from = time_floor(given->rows.items[0].time, MINUTE);
    const Time to = time_floor(given->rows.items[given->rows.count - 1].time, MINUTE) + MINUTE - 1;
    AUTO_FREE Time *good_minutes = NEW(Time, import->id_limit);
    for (size_t id = 0; id < import->id_limit; id++)
        good_minutes[id] = NO_TIME;
    AUTO(Cursor) recorded = cursor_create(import->store, FROM_MEANS | FROM_RAW | SKIP_DAMAGED, NULL, from, to);
    SampleBatch ahead;
    bool more = cursor_next(recorded, &ahead);
    for (const SampleRow *row = given->rows.items; row < given->rows.items + given->rows.count; row++) {
        const Time minute = time_floor(row->time, MINUTE);
        for (; more && ahead.time < minute + MINUTE; more = cursor_next(recorded, &ahead))
            note_good_minutes(&ahead, good_minutes);
        for (size_t i = row->start; i < row->end; i++) {
            Sample sample = given->samples.items[i];
            sample.tag = import->roster->columns[sample.tag].id;
            if (good_minutes[sample.tag] == minute)
                import->counts.recorded++;
            else
                sample_rows_add_one(&import->fresh, row->time, row->spacing, sample, sample_rows_text(given, i));
        }
    }
    return cursor_status(recorded, error);
}

static bool same_sample(Sample a, Sample b) {
    return a.quality == b.quality && (a.value == b.value || (isnan(a.value) && isnan(b.value)));
}

/* Samples of this row's time start at `time_start` in `merged`. */
static void merge_row(StoreImport *import, const SampleRows *source, const SampleRow *row, size_t time_start,
                      ImportCounts *counts) {
    SampleRows *merged = &import->merged;
    for (size_t i = row->start; i < row->end; i++) {
        const Sample sample = source->samples.items[i];
        const char *text = sample_rows_text(source, i);
        const size_t place = import->places[sample.tag];
        if (place <= time_start) {
            sample_rows_add_one(merged, row->time, row->spacing, sample, text);
            import->places[sample.tag] = merged->samples.count;
            counts->added++;
        } else if (same_sample(sample, merged->samples.items[place - 1]) &&
                   text_equal(text, sample_rows_text(merged, place - 1))) {
            counts->repeated++;
        } else {
            merged->samples.items[place - 1] = sample;
            sample_rows_set_text(merged, place - 1, text);
            counts->changed++;
        }
    }
}

/* Merges `stored` with the fresh rows from `*next` to `until`. */
static void merge(StoreImport *import, size_t *next, Time until) {
    const SampleRows *stored = &import->stored, *fresh = &import->fresh;
    sample_rows_clear(&import->merged);
    memset(import->places, 0, import->id_limit * sizeof *import->places);
    ImportCounts uncounted = {0};
    Time time = NO_TIME;
    for (size_t old = 0, time_start = 0;;) {
        const Time old_time = old < stored->rows.count ? stored->rows.items[old].time : NEVER;
        const Time new_time = *next < fresh->rows.count ? fresh->rows.items[*next].time : NEVER;
        if (old_time == NEVER && (new_time > until || new_time == NEVER))
            return;
        if (MIN(old_time, new_time) != time)
            time_start = import->merged.samples.count;
        time = MIN(old_time, new_time);
        if (old_time <= new_time)
            merge_row(import, stored, &stored->rows.items[old++], time_start, &uncounted);
        else
            merge_row(import, fresh, &fresh->rows.items[(*next)++], time_start, &import->counts);
    }
}

static Status write_blocks(Store *store, const SampleRows *merged, Error *error) {
    const SampleRow *rows = merged->rows.items;
    for (size_t first = 0, end = 0; first < merged->rows.count; first = end) {
        /* A small rest stays with the last block, which would otherwise split a little at each import. */
        const bool last = merged->samples.count - rows[first].start < BLOCK_SAMPLES * 3 / 2;
        end = first + 1;
        while (end < merged->rows.count && (last || rows[end].start - rows[first].start < BLOCK_SAMPLES ||
                                            end - first < BLOCK_ROWS || rows[end].time == rows[end - 1].time))
            end++;
        AUTO_BYTES block = sample_block_pack(merged, first, end, NULL);
        TRY(EXECUTE(store, error, "REPLACE INTO imported VALUES(?, ?, ?)", INTEGER(rows[end - 1].time),
                    INTEGER(rows[first].time), BLOB(block)));
    }
    return OK;
}

/* Loads the block that `time` falls in, if any, and finds where that block or the gap between blocks ends. */
static Status load_around(StoreImport *import, Time time, Time *until, Error *error) {
    AUTO(Query)
    block = QUERY(import->store, "SELECT id, first, samples FROM imported WHERE id >= ? ORDER BY id LIMIT 1",
                  INTEGER(time));
    sample_rows_clear(&import->stored);
    *until = NEVER;
    if (!query_next(block))
        return query_status(block, error);
    if (query_integer(block, 1) > time) {
        *until = query_integer(block, 1) - 1;
        return OK;
    }
    *until = query_integer(block, 0);
    size_t size;
    const void *bytes = query_blob(block, 2, &size);
    if (!sample_block_unpack(bytes, size, NULL, &import->stored))
        query_damaged(block, "imported samples fail their checksum");
    return query_status(block, error);
}

static Status store_given(StoreImport *import, Error *error) {
    int64_t last_id = 0;
    TRY(roster_enrol(import->roster, import->store, &import->given, error));
    TRY(SELECT_INTEGER(import->store, &last_id, error, "SELECT max(id) FROM tags"));
    import->id_limit = (size_t)last_id + 1;
    RESIZE(import->places, import->id_limit);
    TRY(leave_out_recorded(import, error));
    for (size_t next = 0; next < import->fresh.rows.count;) {
        const size_t written = import->counts.added + import->counts.changed;
        Time until;
        TRY(load_around(import, import->fresh.rows.items[next].time, &until, error));
        merge(import, &next, until);
        if (import->counts.added + import->counts.changed > written)
            TRY(write_blocks(import->store, &import->merged, error));
    }
    return OK;
}

static void commit(StoreImport *import) {
    if (import->status != OK || import->given.rows.count == 0)
        return;
    import->status = store_begin(import->store, &import->error);
    if (import->status == OK)
        import->status = store_end(import->store, store_given(import, &import->error), &import->error);
    sample_rows_clear(&import->given);
    sample_rows_clear(&import->fresh);
}

void store_import_batch(void *context, const SampleBatch *batch) {
    StoreImport *import = context;
    const SampleRows *given = &import->given;
    if (sample_rows_bytes(given) >= TRANSACTION_BYTES ||
        (given->rows.count && batch->time < given->rows.items[given->rows.count - 1].time))
        commit(import);
    if (import->status == OK)
        sample_rows_add(&import->given, batch);
}

Status store_import_finish(StoreImport *import, ImportCounts *counts, Error *error) {
    commit(import);
    if (import->status == OK)
        *counts = import->counts;
    else
        *error = import->error;
    return import->status;
}
