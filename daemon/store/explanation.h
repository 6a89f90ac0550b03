/* What a monitor said at a past time, and from which inputs and models. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/engine/estimate.h"
#include "daemon/store/store.h"

/* Adds the members of `millwatch explain --json` to `explanation`. If nothing was said then, it adds none, and the time
 * in `said` is NO_TIME. */
Status store_explain(Store *store, const Config *config, size_t monitor, Time time, Estimate *said, json_t *explanation,
                     Error *error);
