/* Blocks of samples and estimates that fail their checksums. */
#pragma once

#include "daemon/store/store.h"

Status store_count_damaged(Store *store, size_t *count, Error *error);

/* Deletes those that reach into the span, and adds their number to `count`. Call it within a transaction. */
Status store_drop_damaged(Store *store, Time from, Time to, size_t *count, Error *error);
