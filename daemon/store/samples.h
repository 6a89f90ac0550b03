/* Reading samples back: what the service recorded, the means that outlive it, and imported history, as one record. */
#pragma once

#include "config/config.h"
#include "daemon/engine/archive.h"
#include "daemon/store/store.h"

typedef struct StoreArchive StoreArchive;

/* The history as the config's tags would read it now: under their names, in their units and by their present gauges.
 * What cannot be converted is left out, and so are damaged blocks. Both arguments must outlive it. */
StoreArchive *store_archive_create(Store *store, const Config *config);

/* The same by the definitions and gauge changes that were known at a time. */
StoreArchive *store_archive_as_of(Store *store, const Config *config, Time time);

/* For an export. The config needs only tags with names, which may be former ones or aliases. Gauge changes are not
 * applied, and a damaged block is a failure. With `set_aside` it reads what made way when the clock was set back. */
StoreArchive *store_archive_by_name(Store *store, const Config *names, bool set_aside);

void store_archive_destroy(StoreArchive *archive);
DEFINE_AUTO(StoreArchive, store_archive_destroy)

/* Here `wanted` may be NULL, for all tags. A sink may read other things from the same store. */
Archive store_archive(StoreArchive *archive);

/* The times of the first and last sample of any tag; NEVER and NO_TIME if there is none. */
Status store_sample_span(Store *store, Time *first, Time *last, Error *error);

/* What the reads so far had to leave out because of damage, as a text to free, or NULL. */
char *store_archive_damage(const StoreArchive *archive);

/* Every tag that has stored samples, and the alias of each series that is set aside; with `former`, also the names that
 * tags had before. Free the names and the list. */
Status store_tag_names(Store *store, bool former, TextList *names, Error *error);
