/* A monitor's lab results, each joined to the frame of its material. The frames are a cache of the history, which they
 * may outlive, so they are kept as records. */
#pragma once

#include "daemon/engine/lab/frame_record.h"
#include "daemon/engine/lab/lags.h"
#include "daemon/engine/monitor.h"

typedef struct {
    int64_t id;
    Time sampled, reported;
    double value;
    LabStanding standing;
    char product[PRODUCT_SIZE]; /* as the lab gave it */
    bool fetching;
    StoredFrame frame;
    const double *features; /* in the monitor's pool */
    size_t feature_count;
    double *unexcluded;  /* the features with the excluded ones missing; NULL if none is */
    uint64_t exclusions; /* a hash of those */

    bool usable; /* accepted, made while running, and with most of its inputs known and not excluded */

    /* The live model fills in the first, and the second's hindcast and admission. */
    bool offered; /* to the training of the models in use */
    Observation observation;
} LabEntry;

/* What is learnt from. */
static inline const double *lab_entry_features(const LabEntry *entry) {
    return entry->unexcluded ? entry->unexcluded : entry->features;
}

static inline bool lab_entry_is_new(const LabEntry *entry) {
    return entry->usable && !entry->offered;
}

/* Others only read it, but for what the live model fills in. */
typedef struct {
    const Monitor *monitor;
    Changes changes;
    Lags lags;
    uint64_t definition_hash, lags_hash;
    /* In reported order. Corrected and withdrawn ones stay, so that their rows in older models can be found. */
    ARRAY(LabEntry) entries;
    size_t cursor;
    size_t jobs_out;
    uint64_t revision; /* counts changes to frames that were usable */
} ResultLog;

/* It has no lags yet, and fetches nothing. */
ResultLog *result_log_create(const Monitor *monitor, const EnginePast *past);
void result_log_destroy(ResultLog *results);

/* Fetches whatever frames it lacks under these lags. */
void result_log_use_lags(ResultLog *results, const Lags *lags);

void result_log_enter(ResultLog *results, const LabResult *result);

/* After the history or the exclusions changed. True if that changed what is learnt from. */
bool result_log_fetch_again(ResultLog *results);

/* True if the frames were fetched again, and that changed the usable results. */
bool result_log_take_frames(ResultLog *results, const FrameJob *job);

/* The step of the lags that its results and their history call for. */
Duration result_log_step(const ResultLog *results);

size_t result_log_usable(const ResultLog *results);

/* The name that limits and offsets go by; empty if there is none. */
const char *lab_entry_product(const ResultLog *results, const LabEntry *entry);

/* A copy of a frame's features with the excluded ones missing, or NULL if that would change none. Free it. */
double *without_excluded(const ResultLog *results, Time time, const double *features, size_t width);
