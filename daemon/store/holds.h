/* The holds on record. The engine writes them, as records of its own. */
#pragma once

#include "daemon/engine/holds/hold.h"
#include "daemon/store/store.h"

/* Whatever is zero selects all. */
typedef struct {
    const char *line;
    Time from, to; /* some of its board was made then */
    bool open;     /* only the pending and held ones */
} HoldQuery;

bool hold_matches(const Hold *hold, HoldQuery query);

/* Appends them by id. */
Status store_holds(Store *store, HoldQuery query, Holds *holds, Error *error);

/* The same as the array that `millwatch holds --json` prints. */
Status store_holds_json(Store *store, HoldQuery query, json_t **array, Error *error);
