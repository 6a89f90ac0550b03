/* A sensor is frozen if it stands still though it used to change on nearly every sample. Exactly zero is never frozen:
 * meters cut off there, so a belt that runs empty reads it for hours. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { FROZEN_SAMPLES = 15, LIVELY_CHANGES = 60, LIVELY_PERCENT = 80 };

static inline bool is_lively(size_t changes, size_t samples) {
    return changes >= LIVELY_CHANGES && changes * 100 >= samples * LIVELY_PERCENT;
}

/* For a record: sets the flags of the frozen values, and leaves the others as they are. */
void mark_frozen(const double *values, size_t count, bool *frozen);
