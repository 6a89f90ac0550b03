/* For a command whose first operand chooses what it does, as in `lab add`. */
#pragma once

#include "daemon/cli/command.h"

typedef struct {
    const char *name;
    size_t min_operands, max_operands; /* after the name */
    const char *const *options;        /* those of the command that apply; ends with NULL */
    Status (*run)(const Invocation *invocation, Error *error);
} Action;

#define OPTION_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The action is run with its name taken off the operands. `actions` ends with an empty one. If `first_is_default`, the
 * first action also runs when none is named. */
Status action_run(const char *command, const Action *actions, bool first_is_default, const Invocation *invocation,
                  Error *error);

/* NULL past the last. */
const char *operand_at(const Invocation *invocation, size_t index);
