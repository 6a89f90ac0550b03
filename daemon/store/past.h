/* All that an engine starts from. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/store.h"

typedef struct StoredPast StoredPast;

/* Loads the records, lab results and model sets of the config's monitors, and their files under `models:`. Only the
 * archive reads from the store afterwards; the store and the config must outlive the result. */
Status store_past_load(Store *store, const Config *config, StoredPast **past, Error *error);
void store_past_destroy(StoredPast *past);
DEFINE_AUTO(StoredPast, store_past_destroy)

/* For engine_create(). The caller may change it first. */
EnginePast *store_past(StoredPast *past);

/* As store_archive_damage(). */
char *store_past_damage(const StoredPast *past);
