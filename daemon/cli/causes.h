/* How `why` and `explain` print causes. */
#pragma once

#include "base/json.h"
#include "daemon/cli/columns.h"

/* With its sign; empty for NaN. */
ShortText effect_text(double effect);

/* A table of the list from attribution_causes(), after an empty line; nothing if the list is empty. */
void print_causes(const json_t *causes);
