/* Advice on a monitor's adjustable inputs, from its live frame and its models. It changes nothing. */
#pragma once

#include "daemon/engine/monitor.h"

/* The request may have "risk", "minimize" ("cost" or "target"), or "set": {INPUT: number} for a what-if.
 * The limits of its line's other properties, among `all` the monitors, are kept too. docs/advice.md has the reply. */
Status advise(const Monitor *monitor, const Monitor *const *all, size_t count, const json_t *request, json_t *reply,
              Error *error);

/* For a name that is a line's and no monitor's: the first of its lab monitors that has a limit for the present product,
 * or else the first. Otherwise NULL. */
const Monitor *first_property(const Config *config, const char *name, const Monitor *const *all);
