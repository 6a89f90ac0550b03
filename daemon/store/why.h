/* Compares a period with the weeks before it, product by product. docs/causes.md has the method and the JSON. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/store/store.h"

#define WHY_AGAINST (28 * DAY)

typedef struct {
    Time from, to;    /* both real times */
    Duration against; /* how much of the time before `from` it is compared with; 0 for WHY_AGAINST */
} WhyQuery;

/* What `millwatch why --json` prints, by the monitor's latest models. */
Status store_why(Store *store, const Config *config, size_t monitor, WhyQuery query, json_t **why, Error *error);
