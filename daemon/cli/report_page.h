#pragma once

#include "base/json.h"

/* Shows what report_from() made: on standard output, or with a path as a page to print. */
Status show_production(const json_t *report, bool replayed, const char *path, Error *error);
