/* How results enter the lab's record, whether they are typed, imported or replayed: which are new, which repeat or
 * correct an entry, and which are held as likely slips. lab_question_products() follows it, once the history is at
 * hand. */
#pragma once

#include "config/config.h"
#include "drivers/lab_result.h"

#define IMPORT_AUTHOR "import"

typedef enum {
    OFFER_TYPED,       /* one with `replaces` corrects that entry, and moves the rest of its sample along */
    OFFER_TYPED_ALONE, /* the same, but it is added even if it is on record, and moves nothing else */
    OFFER_SHEET,       /* may be an old copy, so it undoes no correction */
    OFFER_RESAVED,     /* the newest state of a sheet that was imported before */
} OfferKind;

typedef struct {
    size_t added, corrected;
    size_t moved;      /* with another result of their sample */
    size_t repeated;   /* says again what an earlier row said */
    size_t known;      /* on record already */
    size_t superseded; /* on record, but corrected or withdrawn since */
    size_t in_future;
} AdmissionCounts;

typedef struct {
    LabResults
        entries; /* to store, in order. Until then an id is minus the place here, less one; so may `replaces` be */
    LabResults repeats; /* the entries on record that typed results repeat */
    AdmissionCounts counts;
} LabAdmission;

void admission_release(LabAdmission *admission);

/* `record` has the entries cut around the offered ones, and each monitor's latest, in the order of their ids. `offered`
 * are in reported order. */
Status lab_admit(const Config *config, const LabResults *record, const LabResults *offered, OfferKind kind, Time now,
                 LabAdmission *admission, Error *error);
