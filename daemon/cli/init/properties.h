/* The properties that a lab sheet holds, with their specimens, delays and limits. */
#pragma once

#include "daemon/cli/init/draft.h"
#include "rows/options.h"

/* Adds them to the draft, and reads their results. `name`, which may be NULL, is for a sheet's only one. */
Status draft_add_properties(Draft *draft, const char *path, const char *name, const TableOptions *options,
                            Error *error);
