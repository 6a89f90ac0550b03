/* What `millwatch publish` remembers between runs: small JSON files in STATE_DIR/publish. */
#pragma once

#include "base/json.h"

/* Free it. */
char *state_file_path(const char *state_dir, const char *name);

/* Makes the folder, and locks it against a second publisher for as long as `*lock` stays open. */
Status state_folder_lock(const char *state_dir, int *lock, Error *error);

/* A file that does not exist reads as an empty object. */
Status state_file_read(const char *state_dir, const char *name, json_t **content, Error *error);
Status state_file_write(const char *state_dir, const char *name, const json_t *content, Error *error);
