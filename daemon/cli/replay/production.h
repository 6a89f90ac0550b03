#pragma once

#include "daemon/cli/replay/outcome.h"

/* The page of `millwatch report`, for the whole replay. */
Status write_production(const Outcome *outcome, const Archive *archive, const char *path, Error *error);
