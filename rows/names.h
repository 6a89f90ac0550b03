/* Column names as people write them. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

/* The name in lower case and plain letters, with one underscore between its words. Free it. */
char *column_key(const char *name);

/* True if they differ only in letter case, in stray spaces, or as "Sample ID" and "sample_id" do. */
bool column_names_match(const char *a, const char *b);

/* The index of the only exact name, else of the only one that matches, else NONE. */
size_t column_find(const char *name, const char *const *names, size_t count);

/* The same, or a message that lists the columns of the file at `path`. */
Status column_require(const char *path, const char *name, const char *const *names, size_t count, size_t *column,
                      Error *error);

/* Whether `text` is one of `words`, which are in lower case and have '|' between them. Spaces, '_' and ':' in the text
 * do not count. */
bool is_one_of(const char *text, const char *words);

/* Blanks what the heading has in brackets, and returns the last of it: "kPa" for "IB 1 (kPa)". */
ShortText heading_take_units(char *heading);

/* "time", "Timestamp (UTC)", "Datum" and the like. */
bool is_time_name(const char *name);
