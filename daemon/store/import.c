#include "daemon/store/import.h"

#include "daemon/store/cursor.h"
#include "daemon/store/damage.h"
#include "daemon/store/import_steps.h"
#include "daemon/store/roster.h"
#include "daemon/store/sql.h"

/* A transaction is short enough not to hold up the service. */
enum { TRANSACTION_BYTES = 4 << 20 };

struct StoreImport {
    Store *store;
    int64_t id;
    Roster *roster;
    SampleRows given; /* in time order, by tag index */
    SampleRows fresh; /* the same by id, without what the service recorded */
    SampleRows inverse;
    Families families;
    ImportCounts counts;
    Status status;
    Error error;
};

StoreImport *store_import_create(Store *store, const Config *config, int64_t id) {
    StoreImport *import = NEW(StoreImport, 1);
    import->store = store;
    import->id = id;
    import->roster = roster_create(config);
    return import;
}

void store_import_destroy(StoreImport *import) {
    if (!import)
        return;
    roster_destroy(import->roster);
    sample_rows_free(&import->given);
    sample_rows_free(&import->fresh);
    sample_rows_free(&import->inverse);
    families_free(&import->families);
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
    TRY(store_drop_damaged(import->store, from, to, &import->counts.repaired, error));
    AUTO_FREE Time *good_minutes = NEW(Time, import->families.all.count);
    for (size_t id = 0; id < import->families.all.count; id++)
        good_minutes[id] = NO_TIME;
    AUTO(Cursor) recorded =
        cursor_create(import->store, FROM_MEANS | FROM_RAW, &import->families.polled, NULL, from, to);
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

static Status store_given(StoreImport *import, Error *error) {
    TRY(roster_enrol(import->roster, import->store, &import->given, false, error));
    TRY(families_load(import->store, &import->families, error));
    TRY(leave_out_recorded(import, error));
    TRY(imported_apply(import->store, &import->families.all, &import->fresh, &import->inverse, &import->counts, error));
    return import->id ? import_step_add(import->store, import->id, &import->inverse, error) : OK;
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
