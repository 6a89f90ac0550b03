/* Switches for the simulated plant's faults: {NAME: {"effect", "on"}}, in a file that only `millwatch demo` makes and
 * follows. A real site has none. */
#pragma once

#include "base/json.h"

/* NULL where there are none. */
json_t *demo_switches_read(const char *state_dir);

Status demo_switches_write(const char *state_dir, const json_t *switches, Error *error);

/* Refuses a switch that does not exist. */
Status demo_switches_set(const char *state_dir, const char *name, bool on, Error *error);
