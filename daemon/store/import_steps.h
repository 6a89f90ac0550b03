/* Each transaction of an import leaves a step: the change that takes it back. */
#pragma once

#include "daemon/store/imported_blocks.h"

/* For each id, that of its last heir. Empty when zeroed. */
typedef struct {
    TagMap all;
    TagMap polled; /* UNWANTED where its polled numbers are set aside */
} Families;

/* Does nothing while no series was added. */
Status families_load(Store *store, Families *families, Error *error);
void families_free(Families *families);

Status import_step_add(Store *store, int64_t import, const SampleRows *inverse, Error *error);
