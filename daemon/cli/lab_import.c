#include "daemon/cli/lab_import.h"

#include <math.h>

#include "base/json.h"
#include "daemon/engine/lab/doubt.h"
#include "daemon/store/import.h"
#include "drivers/table/lab_sheet.h"

enum { FEW_WITNESSES = 20, MOST_WITNESSES = 2000 };

/* A row that differs by more than this, and in its value too, is another sample under an id that came round again. */
#define FURTHEST_TIME_CORRECTION (7 * DAY)

typedef struct {
    const Config *config;
    const LabResults *sheet;
    LabResults entries;
    NumberList accepted;
    json_t *places; /* lists of places in `entries`, by sample id and by sampling time */
    size_t stored_before;
    LabResults *planned; /* until it is stored, an entry's id is minus its place here, less one */
    LabImportCounts counts;
} LabRecord;

static void record_release(LabRecord *record) {
    free(record->entries.items);
    free(record->accepted.items);
    json_decref(record->places);
}

static json_t *places_under(LabRecord *record, const LabResult *result, bool by_id) {
    AUTO_FREE char *key =
        by_id ? text_format("#%s", result->sample_id) : text_format("%lld", (long long)result->sampled);
    if (!json_object_get(record->places, key))
        json_object_set_new_nocheck(record->places, key, json_array());
    return json_object_get(record->places, key);
}

static void index_entry(LabRecord *record, size_t place) {
    const LabResult *entry = &record->entries.items[place];
    if (entry->standing == LAB_UNDONE)
        return;
    if (entry->standing == LAB_ACCEPTED)
        PUSH(record->accepted, entry->value);
    json_array_append_new(places_under(record, entry, false), json_integer((json_int_t)place));
    if (entry->sample_id[0])
        json_array_append_new(places_under(record, entry, true), json_integer((json_int_t)place));
}

typedef struct {
    const LabResult *same; /* the latest entry that says what the row says */
    LabResult *current;    /* the entry that the row would correct */
    bool beside;
} Match;

bool lab_row_corrects(const LabResult *row, const LabResult *entry) {
    return llabs(entry->sampled - row->sampled) <= FURTHEST_TIME_CORRECTION || entry->value == row->value;
}

static void match_by_id(LabRecord *record, const LabResult *row, Match *match) {
    const json_t *places = places_under(record, row, true);
    for (size_t i = 0; i < json_array_size(places); i++) {
        LabResult *entry = &record->entries.items[json_integer_value(json_array_get(places, i))];
        if (lab_results_agree(entry, row) && (!match->same || match->same->standing == LAB_CORRECTED))
            match->same = entry;
        if (entry->standing != LAB_CORRECTED && lab_row_corrects(row, entry))
            match->current = entry;
    }
}

/* A result that was typed in as well may lack the sheet's id and product. */
static void match_by_time(LabRecord *record, const LabResult *row, Match *match) {
    const json_t *places = places_under(record, row, false);
    for (size_t i = 0; i < json_array_size(places); i++) {
        const size_t place = (size_t)json_integer_value(json_array_get(places, i));
        const LabResult *entry = &record->entries.items[place];
        if (entry->sample_id[0] && row->sample_id[0])
            continue;
        LabResult as_entered = *row;
        memcpy(as_entered.product, entry->product, sizeof entry->product);
        if (lab_results_agree(entry, &as_entered) && (!match->same || match->same->standing == LAB_CORRECTED))
            match->same = entry;
        match->beside |= place < record->stored_before && entry->standing <= LAB_HELD;
    }
}

/* A slip among a site's first results would vouch for all later ones, so those are judged by the rows after them. */
static char *doubt_on(const LabRecord *record, const LabResult *row) {
    const MonitorConfig *monitor = &record->config->monitors.items[row->monitor];
    const Range no_interval = {NAN, NAN};
    size_t count = MIN(record->accepted.count, MOST_WITNESSES);
    if (count >= FEW_WITNESSES)
        return lab_result_doubt(monitor, row, record->accepted.items + record->accepted.count - count, count,
                                no_interval);
    double witnesses[FEW_WITNESSES];
    for (size_t i = 0; i < count; i++)
        witnesses[i] = record->accepted.items[i];
    for (const LabResult *later = row + 1; later < record->sheet->items + record->sheet->count && count < FEW_WITNESSES;
         later++)
        if (later->monitor == row->monitor)
            witnesses[count++] = later->value;
    return lab_result_doubt(monitor, row, witnesses, count, no_interval);
}

static void add_entry(LabRecord *record, const LabResult *read, Match match, Time now) {
    AUTO_FREE char *doubt = doubt_on(record, read);
    LabResult row = *read;
    row.standing = doubt ? LAB_HELD : LAB_ACCEPTED;
    snprintf(row.note, sizeof row.note, "%s", doubt ? doubt : "");
    row.reported = MIN(row.reported, now);
    strcpy(row.author, "import");
    if (match.current) {
        row.replaces = match.current->id;
        row.reported = MAX(row.reported, match.current->reported);
        match.current->standing = LAB_CORRECTED;
    }
    row.id = -1 - (int64_t)record->planned->count;
    PUSH(*record->planned, row);
    ++*(match.current ? &record->counts.corrected : &record->counts.added);
    record->counts.beside += !match.current && match.beside;
    record->counts.held += row.standing == LAB_HELD;
    PUSH(record->entries, row);
    index_entry(record, record->entries.count - 1);
}

static void import_row(LabRecord *record, const LabResult *row, Time now) {
    if (row->sampled > now) {
        record->counts.in_future++;
        return;
    }
    Match match = {0};
    if (row->sample_id[0])
        match_by_id(record, row, &match);
    if (!match.same && !match.current)
        match_by_time(record, row, &match);
    /* An old copy of a sheet must not undo a correction, but a row that was reported after it does. */
    const bool changed_back = match.same && match.same->standing == LAB_CORRECTED && match.current &&
                              row->reported > match.current->reported && row->reported <= now &&
                              text_equal(match.current->author, "import");
    if (!match.same || changed_back)
        add_entry(record, row, match, now);
    else
        ++*(match.same->standing <= LAB_HELD ? &record->counts.known : &record->counts.superseded);
}

static Status import_monitor(Store *store, const Config *config, size_t monitor, const LabResults *results, Time now,
                             LabResults *planned, LabImportCounts *counts, Error *error) {
    __attribute__((cleanup(record_release)))
    LabRecord record = {config, results, .places = json_object(), .planned = planned, .counts = *counts};
    TRY(store_lab_list(store, config, (LabQuery){.monitor = config->monitors.items[monitor].name}, &record.entries,
                       error));
    record.stored_before = record.entries.count;
    for (size_t i = 0; i < record.entries.count; i++)
        index_entry(&record, i);
    for (size_t i = 0; i < results->count; i++)
        if (results->items[i].monitor == monitor)
            import_row(&record, &results->items[i], now);
    *counts = record.counts;
    return OK;
}

static Status store_planned(Store *store, const Config *config, LabResults *planned, int64_t import, Error *error) {
    for (LabResult *row = planned->items; row < planned->items + planned->count; row++) {
        if (row->replaces < 0)
            row->replaces = planned->items[-1 - row->replaces].id;
        TRY(store_lab_add(store, config, row, error));
    }
    return store_import_add_results(store, import, planned->items[0].id, planned->items[planned->count - 1].id, error);
}

/* Judging takes far longer than storing, so it is done before the store is locked. */
Status lab_import(Store *store, const Config *config, const LabResults *results, int64_t import, Time now,
                  LabImportCounts *counts, Error *error) {
    LabImportCounts total = {0};
    LabResults planned = {0};
    Status status = OK;
    for (size_t monitor = 0; status == OK && monitor < config->monitors.count; monitor++)
        if (config->monitors.items[monitor].kind == MONITOR_LAB)
            status = import_monitor(store, config, monitor, results, now, &planned, &total, error);
    if (status == OK && planned.count && (status = store_begin(store, error)) == OK)
        status = store_end(store, store_planned(store, config, &planned, import, error), error);
    free(planned.items);
    if (status == OK)
        *counts = total;
    return status;
}
