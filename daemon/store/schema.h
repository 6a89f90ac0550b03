/* The store's tables, and the way from each format to the next. */
#pragma once

#include "daemon/store/store.h"

/* Only reads. Refuses what is not a store, a newer one, and a damaged one as far as a quick look can tell. */
Status schema_check(Store *store, Error *error);

typedef enum { STORE_EMPTY, STORE_OLDER, STORE_CURRENT } StoreAge;

Status schema_age(Store *store, StoreAge *age, Error *error);

/* Call it within a transaction. */
Status schema_migrate(Store *store, Error *error);

/* Migrates a copy in memory of an older store's definitions, with next to none of its samples. */
Status schema_rehearse(Store *old, Store **migrated, Error *error);

/* Reads every page of a table, if it is there, or with NULL of all. */
Status schema_check_pages(Store *store, const char *table, Error *error);
