/* Phrases that the watchers' messages share. */
#pragma once

#include "daemon/engine/monitor.h"

/* "4.1 kW". */
ShortText amount_text(const Monitor *monitor, double amount);

/* "load" for cv01.load: a message names the line already. */
const char *plain_name(const Monitor *monitor, const char *name);

/* From attribution_causes(), for a negative `direction`: "; lowered most by glue (-0.03) at 36 L/min, usually 40; and
 * by ...", or "". A cause whose effect is "lasting" may go before a larger one of the moment. Free it. */
char *causes_text(const Monitor *monitor, const json_t *causes, double direction);
