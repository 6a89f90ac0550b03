/* A monitor's lab results, each joined to the frame of its material. The frames are a cache of the history, which they
 * may outlive, so they are kept as records. */
#pragma once

#include "daemon/engine/lab/lags.h"
#include "daemon/engine/monitor.h"

/* What is kept of a frame, but for the features. */
typedef struct {
    uint64_t definition; /* a hash of the monitor's; 0 if there is no frame */
    uint64_t lags;       /* a hash too */
    double key;
    Time time;
    Duration spacing;
    int64_t line;
    char product[PRODUCT_SIZE];
} KeptFrame;

typedef struct {
    int64_t id;
    Time sampled, reported;
    double value;
    LabStanding standing;
    char product[PRODUCT_SIZE]; /* as the lab gave it */
    bool fetching;
    KeptFrame frame;
    double *features;
    size_t feature_count;

    bool usable; /* accepted, made while running, not excluded, and with most of its inputs known */

    /* The fold fills in the first, and what was said in the second. */
    bool met; /* the models in use were offered it in training */
    Verified verified;
} LabEntry;

/* Others only read it, but for what the fold fills in. */
typedef struct {
    const Monitor *monitor;
    Lags lags;
    uint64_t definition_hash, lags_hash;
    ARRAY(LabEntry)
    entries; /* in reported order. Corrected and withdrawn ones stay, to be known in older models' rows */
    size_t cursor;
    size_t jobs_out;
    uint64_t revision; /* counts changes to frames that were usable */
} LabBook;

/* It has no lags yet, and fetches nothing. */
LabBook *lab_book_create(const Monitor *monitor, const EnginePast *past);
void lab_book_destroy(LabBook *book);

/* Fetches whatever frames it lacks under these lags. */
void lab_book_use_lags(LabBook *book, const Lags *lags);

void lab_book_enter(LabBook *book, const LabResult *result);
void lab_book_take_frames(LabBook *book, const FrameJob *job);

/* After the history or the exclusions changed. */
void lab_book_fetch_again(LabBook *book);

/* The step that its results and their history call for. */
Duration lab_book_step(const LabBook *book);

size_t lab_book_usable(const LabBook *book);

/* Changes when the usable results or their frames do. */
uint64_t lab_book_fingerprint(const LabBook *book);

/* The name that limits and offsets go by; empty if there is none. */
const char *lab_entry_product(const LabBook *book, const LabEntry *entry);

double lab_product_code(const char *product);

/* A whole number that a double holds exactly, from any bytes. */
double lab_key(const void *bytes, size_t size);
