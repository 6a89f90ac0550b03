/* A connection to any file, with none of the checks of store_open(). */
#pragma once

#include "daemon/store/store.h"

Status connection_open(const char *path, StoreAccess access, Store **store, Error *error);
