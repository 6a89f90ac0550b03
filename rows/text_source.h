/* A file's bytes as UTF-8, a piece at a time, as often as needed. */
#pragma once

#include "rows/unpack.h"

typedef struct TextSource TextSource;

/* The file that a path such as lab.xlsx#March names; to free. */
char *path_without_sheet(const char *path);

/* A workbook's sheet comes with tabs between its cells. `path` may end in #SHEET. */
Status text_source_open(const char *path, const TableOptions *options, TextSource **source, Error *error);
void text_source_destroy(TextSource *source);

Origin text_source_origin(const TextSource *source);

/* `*size` is 0 at the end. All text before a fault is delivered first, so the caller can tell its line. */
Status text_source_read(TextSource *source, const char **text, size_t *size, Error *error);
void text_source_rewind(TextSource *source);
