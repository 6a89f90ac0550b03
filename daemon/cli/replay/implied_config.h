/* The config that a replay without one runs under: every other column is an input, and all else is default. */
#pragma once

#include "daemon/cli/command.h"
#include "drivers/table/history_files.h"

/* Reads --lab, --target and --ignore. A measured target's baseline is all the history before `start`. */
Status implied_config(const Invocation *invocation, const TableOptions *table, HistoryFiles *files, Time start,
                      Config **config, Error *error);
