/* A small file beside the store that counts its commits, so that a store which has gone back in time is noticed.
 * Its lock also gives writers their turns: SQLite before 3.51.3 can corrupt its log when one connection checkpoints
 * while another commits. */
#pragma once

#include "base/timestamp.h"

#define WITNESS_FILE "millwatch.confirmed"

/* In place of a count, while a backup is being put in the store's place. */
#define RESTORING INT64_MAX

typedef struct {
    int64_t commits;     /* 0 if there is no usable record */
    int64_t last_result; /* the id of the last lab entry */
} Witness;

/* Makes the file if need be. */
Status witness_open(const char *state_dir, int *descriptor, Error *error);

Witness witness_read(const char *state_dir);

/* On disk when it returns true. */
bool witness_write(int descriptor, Witness witness);
