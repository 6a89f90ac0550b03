/* The choice that `--method auto` makes: one method, or the average of several. */
#pragma once

#include "models/learners/contender.h"

/* One contender for each method, indexed by Method, for one output. Returns the chosen ones, a bit for each, and adds
 * every combination with its RMSE to `compared`. */
unsigned choose_average(const Dataset *rows, Contender *const contenders[METHOD_AUTO], json_t *compared);
