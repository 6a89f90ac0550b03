/* All that is on record about the board that was made at one time, as for a complaint. docs/holds.md has the JSON. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/store/store.h"

typedef struct {
    const char *line;  /* or a lab monitor; may be NULL if only one line has any */
    Time time;         /* as in estimates and holds: at the station of the last input */
    const char *stack; /* if given, the board is the middle of the last stack of that number up to `time` */
} BoardQuery;

/* What `millwatch board --json` prints. Where no models are stored it trains some, which takes seconds. */
Status store_board(Store *store, const Config *config, BoardQuery query, json_t **board, Error *error);
