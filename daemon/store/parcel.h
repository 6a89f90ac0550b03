/* All that the service handed over between two commits. It is filled on one thread and then written on another. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/estimate_rows.h"
#include "daemon/store/roster.h"

typedef struct Entry Entry;

typedef struct Parcel {
    struct Parcel *next;
    Roster *roster; /* the one that applies from this parcel on, or NULL if it stays */
    SampleRows samples;
    EstimateRows *estimates; /* for each monitor */
    size_t monitor_count, estimate_count;
    ARRAY(Entry) entries;  /* all the rest, in order */
    json_t *record_places; /* in `entries`, by owner and key */
} Parcel;

Parcel *parcel_create(size_t monitor_count);
void parcel_destroy(Parcel *parcel);

void parcel_add_start(Parcel *parcel, Time time, const char *config_path, const char *config_text);
void parcel_add_alert(Parcel *parcel, const AlertEvent *event);
void parcel_add_round(Parcel *parcel, size_t monitor, const Round *round, ModelSet *set);
void parcel_add_event(Parcel *parcel, Time time, const json_t *event);

/* Replaces the parcel's earlier record of that key, so that saved states do not pile up behind a failing disk. */
void parcel_add_record(Parcel *parcel, const Record *record);

/* In one transaction. The roster may be NULL while there are no samples, estimates or rounds. */
Status parcel_write(const Parcel *parcel, Store *store, Roster *roster, Error *error);
