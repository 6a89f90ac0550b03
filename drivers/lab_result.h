/* One entry of the lab's record, whether it was typed, read from a sheet or loaded from the store. */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

enum { MAX_SPECIMENS = 32 };

/* Stored by number: add only at the end. Entries are never deleted. */
typedef enum {
    LAB_ACCEPTED,
    LAB_HELD,      /* looks like a slip: not learnt from until it is confirmed */
    LAB_CORRECTED, /* a later entry replaces it */
    LAB_WITHDRAWN,
    LAB_UNDONE, /* with its import, so importing it again brings it back */
} LabStanding;

/* Holds no pointers, so it is copied by assignment. Empty text means "not given". */
typedef struct {
    int64_t id;       /* from 1, unique across monitors; 0 until it is stored */
    int64_t replaces; /* the entry that this one corrects, or 0 */
    size_t monitor;   /* an index into Config.monitors */
    Time sampled;     /* when the sample was cut */
    Time reported;    /* when the result became known */
    double value;     /* the mean of the specimens; NaN in a held one that has no number */
    double specimens[MAX_SPECIMENS];
    size_t specimen_count;
    LabStanding standing;
    char product[64];
    char sample_id[64]; /* the lab's own */
    char author[64];
    char note[256];
    char unclear[64]; /* the specimens that were not plain numbers, as the sheet has them */
    char doubt[192];  /* why it was held */
} LabResult;

typedef ARRAY(LabResult) LabResults;

static inline void lab_results_release(LabResults *results) {
    free(results->items);
}
#define AUTO_RESULTS __attribute__((cleanup(lab_results_release))) LabResults

/* Labs use their numbers again, so an id names one sample only this far either side of its cut. */
#define SAMPLE_ID_REACH (12 * HOUR)

/* For two entries of one line: whether they are tests of one board. */
bool lab_same_sample(const LabResult *a, const LabResult *b);

/* Sets `value` from the specimens. */
void lab_result_average(LabResult *result);

const char *lab_standing_name(LabStanding standing);

/* Into reported order; those reported together keep theirs. */
void lab_results_sort(LabResults *results);
