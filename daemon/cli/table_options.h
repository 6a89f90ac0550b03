/* The options of every command that reads table files. */
#pragma once

#include "daemon/cli/command.h"
#include "drivers/table/options.h"

/* For Command.shared_options. It includes --timezone, which the command frame applies. */
extern const Option table_option_list[];

/* The result borrows from the invocation, needs no freeing, and sends its notes to standard error. */
Status invocation_table_options(const Invocation *invocation, TableOptions *options, Error *error);
