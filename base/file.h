/* Whole files in, and files out that appear complete or not at all. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

/* Reads a file or a pipe of at most `limit` bytes. The result ends in an extra NUL; free it. */
Status file_read(const char *path, size_t limit, char **bytes, size_t *size, Error *error);

/* Whether both paths exist and lead to one file. */
bool files_same(const char *a, const char *b);

/* Write to `stream`, then commit. Without a commit, what was at the path stays as it was.
 * "-" is standard output; a device or a pipe is written in place. */
typedef struct {
    FILE *stream;
    char *path, *draft_path;
} OutputFile;

/* Removes the drafts that killed programs left of the files whose paths start with `prefix`. Opening a file does so
 * for its own. */
void output_drafts_remove(const char *prefix);

Status output_file_open(const char *path, OutputFile **file, Error *error);
Status output_file_commit(OutputFile *file, Error *error);
void output_file_destroy(OutputFile *file);
DEFINE_AUTO(OutputFile, output_file_destroy)

Status file_write(const char *path, const void *bytes, size_t size, Error *error);

/* A file without a name, in $TMPDIR or else in /var/tmp, as /tmp is often held in memory. */
Status temporary_file_open(FILE **file, Error *error);
