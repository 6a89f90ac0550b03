/* `millwatch import --list` and `--undo`. */
#pragma once

#include "daemon/cli/command.h"

Status import_log_run(const Invocation *invocation, Error *error);
