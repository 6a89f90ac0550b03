/* A replay's scores for people. `summary` is what `replay --json` prints. */
#pragma once

#include "daemon/cli/replay/score.h"

void print_summary(const json_t *summary, FILE *stream);
