/* Packed estimates, sorted by monitor in a temporary file. A row of the raw table holds every monitor's, so reading
 * that table once for each would take time square in their number. */
#pragma once

#include "base/error.h"
#include "daemon/store/bytes.h"

typedef struct SortedEstimates SortedEstimates;

Status sorted_estimates_create(SortedEstimates **sorted, Error *error);
void sorted_estimates_destroy(SortedEstimates *sorted);
DEFINE_AUTO(SortedEstimates, sorted_estimates_destroy)

void sorted_estimates_add(SortedEstimates *sorted, int64_t monitor, Reader section);

/* After the last addition. */
Status sorted_estimates_finish(SortedEstimates *sorted, Error *error);

/* A monitor's sections in their order, in blocks like those of the raw table. `block` is empty after the last. */
Status sorted_estimates_block(SortedEstimates *sorted, int64_t monitor, size_t index, Bytes *block, Error *error);
