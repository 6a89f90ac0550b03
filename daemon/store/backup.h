/* Copying a store out while it is in use, and putting a copy back. */
#pragma once

#include "daemon/store/store.h"

typedef struct {
    int64_t bytes;
    size_t damaged_blocks; /* copied as they are; all else in the copy is usable */
} CopyReport;

/* The file appears whole or not at all. It may replace an earlier backup, and nothing else. */
Status store_backup(Store *store, const char *path, CopyReport *report, Error *error);

/* Fails while the service runs. The store that was there is renamed; `set_aside` is its path, to free, or NULL. */
Status store_restore(const char *state_dir, const char *path, CopyReport *report, char **set_aside, Error *error);
