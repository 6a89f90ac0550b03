/* Column names as people write them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* True if they differ only in letter case and in stray spaces. */
bool column_names_match(const char *a, const char *b);

/* The index of the exact name, else of the only one that matches, else NONE. */
size_t column_find(const char *name, const char *const *names, size_t count);
