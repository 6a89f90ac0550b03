/* The store's tables, and the way from each format to the next. */
#pragma once

#include "daemon/store/store.h"

/* Only reads. Refuses what is not a store, a newer one, and a damaged one as far as a quick look can tell. */
Status schema_check(Store *store, Error *error);

/* Refuses an empty or older store. */
Status schema_require_current(Store *store, Error *error);

Status schema_migrate(Store *store, Error *error);

/* Reads every page of a table, if it is there, or with NULL of all. */
Status schema_check_pages(Store *store, const char *table, Error *error);
