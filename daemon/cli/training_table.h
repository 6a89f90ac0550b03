/* From a user's table to training rows. */
#pragma once

#include "daemon/cli/command.h"
#include "models/dataset.h"

/* Reads the first operand, by --target, --ignore, --pin and --skip-incomplete. Rows come oldest first. `pinned` gets a
 * mark for each input; free it. */
Status read_training_table(const Invocation *invocation, Dataset **rows, bool **pinned, Error *error);
