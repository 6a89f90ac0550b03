/* A model set that is not needed until the replay is over. It waits in a temporary file, or in memory if it cannot. */
#pragma once

#include "daemon/engine/model_set.h"

/* Zeroed, it is empty. */
typedef struct {
    ModelSet *set;
    FILE *file; /* in place of the set */
} ParkedSet;

ParkedSet parked_set_create(ModelSet *set);
void parked_set_clear(ParkedSet *parked);

/* A reference of the caller's own; NULL if it is empty. */
Status parked_set_fetch(const ParkedSet *parked, ModelSet **set, Error *error);
