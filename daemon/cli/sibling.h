/* The programs that are installed beside millwatch. */
#pragma once

#include "base/error.h"

/* Free the path. */
Status sibling_find(const char *name, char **path, Error *error);

/* Becomes the program that the first word names; the list ends with NULL. Returns only on failure. */
Status sibling_become(const char *const *words, Error *error);
