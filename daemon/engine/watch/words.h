/* Phrases that the watchers' messages share. */
#pragma once

#include "daemon/engine/monitor.h"

/* "4.1 kW". */
ShortText amount_text(const Monitor *monitor, double amount);

/* "load" for cv01.load: a message names the line already. */
const char *plain_name(const Monitor *monitor, const char *name);

/* "; lowered most by glue (-0.03), moisture (-0.01)" for a negative `direction`, or "". Free it. */
char *blame_text(const Monitor *monitor, double direction);
