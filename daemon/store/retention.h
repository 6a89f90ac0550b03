/* Condensing and deleting what has grown old. Age is counted back from the newest raw row, not from the clock. */
#pragma once

#include "config/config.h"
#include "daemon/store/store.h"

/* Does one short piece of the work, in a transaction of its own. `worked` is false once none is left. */
Status retention_step(Store *store, const StoreConfig *limits, bool *worked, Error *error);
