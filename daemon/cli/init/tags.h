/* The tags of a history, and what each is for. */
#pragma once

#include "daemon/cli/init/draft.h"
#include "drivers/table/history_files.h"

/* The draft must have its properties, and outlive any further streaming of the files. */
Status draft_add_tags(Draft *draft, HistoryFiles *files, Error *error);
