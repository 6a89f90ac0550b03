/* Advice on a monitor's adjustable inputs, from its live frame and its models. It changes nothing. */
#pragma once

#include "daemon/engine/monitor.h"

/* The request may have "risk", "minimize" ("cost" or "target"), or "set": {INPUT: number} for a what-if.
 * docs/advice.md describes the reply. */
Status advise(const Monitor *monitor, const json_t *request, json_t *reply, Error *error);
