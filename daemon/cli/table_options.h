/* The options of every command that reads table files. */
#pragma once

#include "daemon/cli/command.h"
#include "rows/options.h"

/* For Command.shared_options. It includes --timezone, which the command frame applies. */
extern const Option table_option_list[];

/* The result borrows from the invocation, needs no freeing, and sends its notes to standard error. */
Status invocation_table_options(const Invocation *invocation, TableOptions *options, Error *error);

/* The file of `--lab [MONITOR=]FILE`. `*name` is NULL where no monitor is named; free it. */
const char *lab_option_split(const char *option, char **name);
