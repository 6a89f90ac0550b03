/* A file's bytes as UTF-8, a piece at a time, as often as needed. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef struct TextSource TextSource;

Status text_source_open(const char *path, const char *encoding, TextSource **source, Error *error);
void text_source_destroy(TextSource *source);

/* `*size` is 0 at the end. All text before a fault is delivered first, so the caller can tell its line. */
Status text_source_read(TextSource *source, const char **text, size_t *size, Error *error);
void text_source_rewind(TextSource *source);

/* A file without a name, in $TMPDIR or else in /var/tmp, as /tmp is often held in memory. */
Status temporary_file_open(FILE **file, Error *error);
