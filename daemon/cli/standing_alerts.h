/* The alerts of a reply to "status", for people. */
#pragma once

#include "base/json.h"

/* Those that stand, then any that are suspended, then any shelves. */
void print_standing_alerts(const json_t *status);
