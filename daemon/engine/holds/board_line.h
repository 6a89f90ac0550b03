/* A line that makes board is one with lab monitors. A lab monitor without a line stands for one itself. */
#pragma once

#include "config/config.h"

/* NULL for a monitor whose target is measured. */
const char *board_line_name(const Config *config, size_t monitor);

const LineConfig *board_line(const Config *config, size_t monitor);

/* Its lab monitors; free the items. */
IndexList board_line_properties(const Config *config, const char *name);
