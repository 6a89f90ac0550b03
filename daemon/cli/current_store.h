/* The store, for a command that reads it. */
#pragma once

#include "config/config.h"
#include "daemon/store/store.h"

/* Opens it read-only, once a running service has written out what it still held in memory. */
Status open_current_store(const Config *config, Store **store, Error *error);
