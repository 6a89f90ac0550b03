/* Reading samples back: what the service recorded, the means that outlive it, and imported history, as one record. */
#pragma once

#include "config/config.h"
#include "daemon/engine/archive.h"
#include "daemon/store/store.h"

typedef struct StoreArchive StoreArchive;

/* Matches the config's tags to the stored ones by name. Both arguments must outlive it. */
StoreArchive *store_archive_create(Store *store, const Config *config);
void store_archive_destroy(StoreArchive *archive);
DEFINE_AUTO(StoreArchive, store_archive_destroy)

/* Here `wanted` may be NULL, for all tags. A sink may read other things from the same store. */
Archive store_archive(StoreArchive *archive);

/* The times of the first and last sample of any tag; NEVER and NO_TIME if there is none. */
Status store_sample_span(Store *store, Time *first, Time *last, Error *error);

/* Every tag that was ever stored; free the names and the list. To read one that left the config, make an archive of a
 * Config that has nothing but tags with names. */
Status store_tag_names(Store *store, TextList *names, Error *error);
