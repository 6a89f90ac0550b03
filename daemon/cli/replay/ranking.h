/* Which inputs a replay's last models lean on. */
#pragma once

#include "daemon/engine/model_set.h"

/* [{"input", "effect", "with"}], the largest first. An effect is how far that cause moves the estimate within a
 * product, on average. Inputs that have no weight are left out. `models` may be NULL. */
json_t *rank_inputs(const MonitorConfig *config, const ModelSet *models);

/* "force03 and 29 more", for one of those. Free it. */
char *ranked_input_label(const json_t *input);
