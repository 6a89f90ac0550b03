/* The lab's record. Entries are never deleted: only their standing changes, and each change is kept. */
#pragma once

#include "base/linear.h"
#include "config/config.h"
#include "daemon/store/store.h"
#include "drivers/lab_result.h"

/* Gives the result its id. If it `replaces` an entry, that one becomes LAB_CORRECTED, by this author at this reported
 * time; refuses to replace one that is unknown, another monitor's, or corrected already. */
Status store_lab_add(Store *store, const Config *config, LabResult *result, Error *error);

/* The same for an admission's entries, all or none. `request` is a client's id for them, or NULL. */
Status store_lab_enter(Store *store, const Config *config, LabResults *entries, const char *request, Error *error);

/* Refuses an unknown id, and an entry that was corrected. The note may be NULL. */
Status store_lab_set_standing(Store *store, int64_t id, LabStanding standing, Time now, const char *author,
                              const char *note, Error *error);

/* Gives all of one monitor's entries to another, converted. Call it within a transaction. */
Status store_lab_move(Store *store, const char *from, const char *to, Linear conversion, Error *error);

/* Takes back the imported entries with these ids, and restores those that they corrected. Counts them. */
Status store_lab_undo(Store *store, int64_t first, int64_t last, Time now, const char *author, size_t *count,
                      Error *error);

/* Whatever is zero selects all. */
typedef struct {
    const char *monitor;
    const char *sample_id;
    int64_t after_id;
    Time from, to; /* of sampling */
    bool current;  /* only the accepted and held ones */
    const char *request;
    Time or_reported_from; /* with a period: also the boards outside it that have a result as recent as this */
} LabQuery;

/* Appends to `results` in reported order. `monitor` is NONE in those of a monitor that `config` lacks. */
Status store_lab_list(Store *store, const Config *config, LabQuery query, LabResults *results, Error *error);

/* Adds to `record` what lab_admit() needs for these results: their lines' entries that were cut within `reach` of them,
 * and the latest. */
Status store_lab_around(Store *store, const Config *config, const LabResults *results, Duration reach,
                        LabResults *record, Error *error);

/* Refuses an unknown id. */
Status store_lab_get(Store *store, const Config *config, int64_t id, LabResult *result, Error *error);

typedef struct {
    int64_t id; /* of the entry */
    Time time;
    LabStanding before, after;
    char author[64];
    char note[256];
} LabChange;

typedef ARRAY(LabChange) LabChanges;

/* Appends the changes of one entry, oldest first. */
Status store_lab_changes(Store *store, int64_t id, LabChanges *changes, Error *error);
