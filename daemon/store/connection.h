/* What the store's own files know of opening one. */
#pragma once

#include "daemon/store/store.h"

/* A connection to any file, with none of the checks of store_open(). */
Status connection_open(const char *path, bool writable, Store **store, Error *error);

/* Says what the store has lost since it was last written, as a text to free, or NULL. */
Status store_find_loss(Store *store, char **loss, Error *error);
