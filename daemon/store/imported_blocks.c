#include "daemon/store/imported_blocks.h"

#include <math.h>

#include "daemon/store/sql.h"

/* Small enough for reading a short span. */
enum { BLOCK_SAMPLES = 16384, BLOCK_ROWS = 32 };

typedef struct {
    const TagMap *family;
    const SampleRows *change;
    size_t next; /* row of the change */
    SampleRows *inverse;
    ImportCounts *counts;
    SampleRows stored, merged;
    size_t *places; /* by family: 1 + the place of its latest sample in `merged` */
    Time *inverted; /* by family: the time of its latest sample in `inverse` */
    bool removes;
} Merge;

/* In a change, this stands for no sample at all. */
static Sample absence(uint32_t tag) {
    return (Sample){NAN, tag, QUALITY_GOOD};
}

static bool is_absence(Sample sample) {
    return sample.quality == QUALITY_GOOD && isnan(sample.value);
}

static bool same_sample(Sample a, Sample b) {
    return a.tag == b.tag && a.quality == b.quality && (a.value == b.value || (isnan(a.value) && isnan(b.value)));
}

static void invert(Merge *merge, const SampleRow *row, Sample before, const char *text) {
    Time *latest = &merge->inverted[merge->family->items[before.tag]];
    if (*latest != row->time)
        sample_rows_add_one(merge->inverse, row->time, row->spacing, before, text);
    *latest = row->time;
}

/* Samples of this row's time start at `time_start` in `merged`. */
static void merge_row(Merge *merge, const SampleRows *source, const SampleRow *row, size_t time_start) {
    SampleRows *merged = &merge->merged;
    const bool changes = source == merge->change;
    for (size_t i = row->start; i < row->end; i++) {
        const Sample sample = source->samples.items[i];
        const char *text = sample_rows_text(source, i);
        size_t *place = &merge->places[merge->family->items[sample.tag]];
        merge->removes |= is_absence(sample);
        if (*place <= time_start) {
            sample_rows_add_one(merged, row->time, row->spacing, sample, text);
            *place = merged->samples.count;
            merge->counts->added += changes;
            if (changes)
                invert(merge, row, absence(sample.tag), NULL);
        } else if (same_sample(sample, merged->samples.items[*place - 1]) &&
                   text_equal(text, sample_rows_text(merged, *place - 1))) {
            merge->counts->repeated++;
        } else {
            invert(merge, row, merged->samples.items[*place - 1], sample_rows_text(merged, *place - 1));
            merged->samples.items[*place - 1] = sample;
            sample_rows_set_text(merged, *place - 1, text);
            merge->counts->changed++;
        }
    }
}

/* Merges `stored` with the change's rows up to `until`. */
static void merge_until(Merge *merge, Time until) {
    const SampleRows *stored = &merge->stored, *change = merge->change;
    sample_rows_clear(&merge->merged);
    memset(merge->places, 0, merge->family->count * sizeof *merge->places);
    Time time = NO_TIME;
    for (size_t old = 0, time_start = 0;;) {
        const Time old_time = old < stored->rows.count ? stored->rows.items[old].time : NEVER;
        const Time new_time = merge->next < change->rows.count ? change->rows.items[merge->next].time : NEVER;
        if (old_time == NEVER && (new_time > until || new_time == NEVER))
            return;
        if (MIN(old_time, new_time) != time)
            time_start = merge->merged.samples.count;
        time = MIN(old_time, new_time);
        if (old_time <= new_time)
            merge_row(merge, stored, &stored->rows.items[old++], time_start);
        else
            merge_row(merge, change, &change->rows.items[merge->next++], time_start);
    }
}

/* It uses `stored` as room. */
static const SampleRows *without_absences(Merge *merge) {
    const SampleRows *merged = &merge->merged;
    if (!merge->removes)
        return merged;
    sample_rows_clear(&merge->stored);
    for (const SampleRow *row = merged->rows.items; row < merged->rows.items + merged->rows.count; row++)
        for (size_t i = row->start; i < row->end; i++)
            if (!is_absence(merged->samples.items[i]))
                sample_rows_add_one(&merge->stored, row->time, row->spacing, merged->samples.items[i],
                                    sample_rows_text(merged, i));
    return &merge->stored;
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
        TRY(EXECUTE(store, error, "INSERT INTO imported VALUES(?, ?, ?)", INTEGER(rows[end - 1].time),
                    INTEGER(rows[first].time), BLOB(block)));
    }
    return OK;
}

/* Loads the block that `time` falls in, if any, and finds where that block or the gap between blocks ends. A damaged
 * block counts as empty. */
static Status load_around(Merge *merge, Store *store, Time time, Time *until, Error *error) {
    AUTO(Query)
    block = QUERY(store, "SELECT id, first, samples FROM imported WHERE id >= ? ORDER BY id LIMIT 1", INTEGER(time));
    sample_rows_clear(&merge->stored);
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
    sample_block_unpack(bytes, size, NULL, &merge->stored);
    return OK;
}

static Status apply(Merge *merge, Store *store, Error *error) {
    while (merge->next < merge->change->rows.count) {
        const size_t written = merge->counts->added + merge->counts->changed;
        Time until;
        TRY(load_around(merge, store, merge->change->rows.items[merge->next].time, &until, error));
        merge_until(merge, until);
        if (merge->counts->added + merge->counts->changed == written)
            continue;
        TRY(EXECUTE(store, error, "DELETE FROM imported WHERE id = ?", INTEGER(until)));
        TRY(write_blocks(store, without_absences(merge), error));
    }
    return OK;
}

Status imported_apply(Store *store, const TagMap *family, const SampleRows *change, SampleRows *inverse,
                      ImportCounts *counts, Error *error) {
    AUTO_FREE size_t *places = NEW(size_t, family->count + 1);
    AUTO_FREE Time *inverted = NEW(Time, family->count + 1);
    for (size_t i = 0; i < family->count; i++)
        inverted[i] = NO_TIME;
    Merge merge = {family, change, 0, inverse, counts, .places = places, .inverted = inverted};
    sample_rows_clear(inverse);
    const Status status = apply(&merge, store, error);
    sample_rows_free(&merge.stored);
    sample_rows_free(&merge.merged);
    return status;
}
