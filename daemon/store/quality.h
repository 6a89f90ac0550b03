/* The lab's accepted results, summed up by product and property. docs/quality.md has the formulas and the members. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/store/store.h"

/* Zeroed, it asks for the last 30 boards of everything. */
typedef struct {
    const char *subject; /* a lab monitor, a property's short name or a line */
    const char *product;
    Time from, to; /* of cutting */
    size_t boards; /* the last so many of each product; by default 30, or with `from` all */
} QualityQuery;

/* An array with an object for each monitor and product. `store` is NULL where nothing was ever stored. */
Status store_quality(Store *store, const Config *config, QualityQuery query, json_t **rows, Error *error);
