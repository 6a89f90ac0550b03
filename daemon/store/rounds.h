/* Training rounds and activations with their models, kept for good. */
#pragma once

#include "daemon/engine/training.h"
#include "daemon/store/store.h"

typedef struct {
    int64_t id; /* rises from 1, across monitors */
    Round round;
    bool has_set;
} StoredRound;

typedef ARRAY(StoredRound) StoredRounds;

/* `set` may be NULL. */
Status store_round_add(Store *store, const char *monitor, const Round *round, const ModelSet *set, Error *error);

/* Appends a monitor's rounds, oldest first. */
Status store_rounds(Store *store, const char *monitor, Time from, Time to, StoredRounds *rounds, Error *error);

/* These give a round with id 0 if there is none. */

/* The last activation at or before `time`; with NEVER, that of the set in use. */
Status store_round_in_use(Store *store, const char *monitor, Time time, StoredRound *round, Error *error);
Status store_round_of_model(Store *store, const char *monitor, int model, StoredRound *round, Error *error);

/* The set of the round with that id, or NULL if it has none. Release it. */
Status store_round_set(Store *store, int64_t id, ModelSet **set, Error *error);
