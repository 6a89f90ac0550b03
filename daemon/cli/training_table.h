/* From a user's table to training rows. */
#pragma once

#include "daemon/cli/command.h"
#include "models/dataset.h"

/* Reads the first operand, by --target, --ignore, --pin and --skip-incomplete. Rows come oldest first. `pinned` gets a
 * mark for each input; free it. */
Status read_training_table(const Invocation *invocation, Dataset **rows, bool **pinned, Error *error);

/* Refuses to let an output replace a file that the command reads or has written. Either path may be NULL. */
Status refuse_same_file(const char *output, const char *other, Error *error);
