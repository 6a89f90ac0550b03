/* A draft as a commented config. */
#pragma once

#include "daemon/cli/init/draft.h"

#define DRAFT_LINE "line1"

/* `timezone` may be NULL. Free the text. */
char *draft_config_text(Draft *draft, const char *timezone);
