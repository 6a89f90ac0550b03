/* The rows of store_quality() for people: as a table, and as a page to print. */
#pragma once

#include "base/json.h"

void quality_print(const json_t *rows, FILE *stream);

/* `scope` says which boards were asked for. */
Status quality_sheet_save(const json_t *rows, const char *scope, const char *path, Error *error);
