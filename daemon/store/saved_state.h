/* Editing the engine's saved state where it names a time or a subject that has changed. */
#pragma once

#include "base/json.h"
#include "daemon/store/store.h"

/* May change the value in place. It sees each object and array before its members. */
typedef void StateEditor(void *context, json_t *value);

/* For the records in JSON of one owner, or with NULL of all. Call it within a transaction. */
Status saved_state_edit(Store *store, const char *owner, StateEditor *edit, void *context, Error *error);

/* Renames tags and monitors in alerts, shelves, exclusions and the sensors' habits. `names` maps old to new. */
Status saved_state_rename(Store *store, json_t *names, Error *error);

/* In a monitor's state and in its alerts. */
Status saved_state_rename_product(Store *store, const char *monitor, const char *old, const char *new, Error *error);
