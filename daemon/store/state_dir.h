/* The directory that holds the store. Its owner and its group may use it, and nobody else. */
#pragma once

#include "base/error.h"

/* Free it. */
char *state_dir_store_path(const char *state_dir);

/* Makes it and its parents, where they are missing. */
Status state_dir_make(const char *state_dir, Error *error);

/* Lets the directory's owner and group write to an open file, so that the service can use a store that root made. */
Status state_dir_adopt(const char *state_dir, int file, Error *error);

/* Makes and adopts an empty file, unless there is one. */
Status state_dir_make_file(const char *state_dir, const char *path, Error *error);

/* Fails while a service runs there. The lock lasts until the descriptor is closed. */
Status state_dir_lock(const char *state_dir, int *descriptor, Error *error);
