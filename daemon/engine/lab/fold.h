/* Keeps a soft sensor equal to a fold over the book: the set's rows that still stand, and then the results that the set
 * has not met, in reported order. Nothing of it is saved, so a correction, a rollback and a restart are all one case.
 */
#pragma once

#include "daemon/engine/lab/set.h"

/* Zero it to start. Others only read it. */
typedef struct {
    LabSet *set;        /* NULL without models */
    SoftSensor *sensor; /* NULL then too, or if too few of their rows stand */
    bool *standing;     /* for each of the set's rows */
    size_t fallen;
    uint64_t revision;    /* the book's */
    ARRAY(double) learnt; /* the keys of the fresh results in the sensor */
} LabFold;

void lab_fold_clear(LabFold *fold);

/* Follow it with an update. */
void lab_fold_use(LabFold *fold, const MonitorConfig *config, const ModelSet *models);

/* Also writes into the book what was said of each result. True if it changed which of the set's rows stand. */
bool lab_fold_update(LabFold *fold, LabBook *book);

static inline bool lab_entry_is_fresh(const LabEntry *entry) {
    return entry->usable && !entry->met;
}
