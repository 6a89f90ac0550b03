#include "daemon/store/parcel.h"

#include "daemon/store/alerts.h"
#include "daemon/store/log.h"
#include "daemon/store/raw.h"
#include "daemon/store/rounds.h"

typedef enum { ENTRY_START, ENTRY_ALERT, ENTRY_ROUND, ENTRY_EVENT, ENTRY_RECORD } EntryKind;

struct Entry {
    EntryKind kind;
    union {
        Start start;
        AlertEvent alert;
        Record record;
        struct {
            size_t monitor;
            const Round *round;
        } review;
        Time time; /* of an event */
    };

    /* What the entry owns. */
    void *copies[4];
    ModelSet *set;
    json_t *event;
};

Parcel *parcel_create(size_t monitor_count) {
    Parcel *parcel = NEW(Parcel, 1);
    parcel->monitor_count = monitor_count;
    parcel->estimates = NEW(EstimateRows, monitor_count + 1);
    parcel->record_places = json_object();
    return parcel;
}

static void entry_free(Entry *entry) {
    for (size_t i = 0; i < COUNT_OF(entry->copies); i++)
        free(entry->copies[i]);
    model_set_release(entry->set);
    json_decref(entry->event);
}

void parcel_destroy(Parcel *parcel) {
    if (!parcel)
        return;
    for (size_t i = 0; i < parcel->entries.count; i++)
        entry_free(&parcel->entries.items[i]);
    for (size_t i = 0; i < parcel->monitor_count; i++)
        estimate_rows_free(&parcel->estimates[i]);
    roster_destroy(parcel->roster);
    sample_rows_free(&parcel->samples);
    json_decref(parcel->record_places);
    free(parcel->entries.items);
    free(parcel->estimates);
    free(parcel);
}

static const void *own(Entry *entry, const void *bytes, size_t size) {
    size_t slot = 0;
    while (entry->copies[slot])
        slot++;
    entry->copies[slot] = size ? memory_copy(bytes, size, 1) : NULL;
    return entry->copies[slot];
}

static const char *own_text(Entry *entry, const char *text) {
    return text ? own(entry, text, strlen(text) + 1) : "";
}

void parcel_add_start(Parcel *parcel, Time time, const char *config_path, const char *config_text) {
    Entry entry = {.kind = ENTRY_START, .start.time = time};
    entry.start.config_path = own_text(&entry, config_path);
    entry.start.config_text = config_text ? own_text(&entry, config_text) : NULL;
    PUSH(parcel->entries, entry);
}

void parcel_add_alert(Parcel *parcel, const AlertEvent *event) {
    Entry entry = {.kind = ENTRY_ALERT, .alert = *event};
    entry.alert.subject = own_text(&entry, event->subject);
    entry.alert.product = own_text(&entry, event->product);
    entry.alert.message = own_text(&entry, event->message);
    entry.alert.author = own_text(&entry, event->author);
    PUSH(parcel->entries, entry);
}

void parcel_add_round(Parcel *parcel, size_t monitor, const Round *round, ModelSet *set) {
    Entry entry = {.kind = ENTRY_ROUND, .review.monitor = monitor, .set = set ? model_set_share(set) : NULL};
    entry.review.round = own(&entry, round, sizeof *round);
    PUSH(parcel->entries, entry);
}

void parcel_add_event(Parcel *parcel, Time time, const json_t *event) {
    PUSH(parcel->entries, (Entry){.kind = ENTRY_EVENT, .time = time, .event = json_deep_copy(event)});
}

void parcel_add_record(Parcel *parcel, const Record *record) {
    Entry entry = {.kind = ENTRY_RECORD, .record.size = record->size};
    entry.record.owner = own_text(&entry, record->owner);
    entry.record.key = own_text(&entry, record->key);
    entry.record.bytes = own(&entry, record->bytes, record->size);
    AUTO_FREE char *name = text_format("%s\n%s", record->owner, record->key);
    const int64_t place = json_get_integer(parcel->record_places, name, -1);
    if (place >= 0) {
        entry_free(&parcel->entries.items[place]);
        parcel->entries.items[place] = entry;
        return;
    }
    json_object_set_new_nocheck(parcel->record_places, name, json_integer((json_int_t)parcel->entries.count));
    PUSH(parcel->entries, entry);
}

static Status entry_write(const Entry *entry, Store *store, const Roster *roster, Error *error) {
    switch (entry->kind) {
    case ENTRY_START:
        return store_start_add(store, &entry->start, error);
    case ENTRY_ALERT:
        return store_alert_add(store, &entry->alert, error);
    case ENTRY_ROUND:
        return store_round_add(store, roster->monitors.items[entry->review.monitor].name, entry->review.round,
                               entry->set, error);
    case ENTRY_EVENT:
        return store_event_add(store, entry->time, entry->event, error);
    default:
        return store_keep(store, &entry->record, error);
    }
}

static Status write_contents(const Parcel *parcel, Store *store, Roster *roster, Error *error) {
    if (roster)
        TRY(raw_add(store, roster, &parcel->samples, parcel->estimates, error));
    for (size_t i = 0; i < parcel->entries.count; i++)
        TRY(entry_write(&parcel->entries.items[i], store, roster, error));
    return OK;
}

Status parcel_write(const Parcel *parcel, Store *store, Roster *roster, Error *error) {
    TRY(store_begin(store, error));
    const Status status = store_end(store, write_contents(parcel, store, roster, error), error);
    if (status != OK && roster)
        roster->enrolled = false;
    return status;
}
