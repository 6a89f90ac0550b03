/* Each monitor's place among the HMI's registers. A slot is remembered, and stays reserved when its monitor is gone. */
#pragma once

#include "base/json.h"
#include "config/config.h"

enum { SLOT_COUNT = 1000 };

/* Adds the config's monitors to `remembered`, {NAME: SLOT}. An hmi_slot may take the slot of a monitor that has left
 * the config, but is refused if it would push out one that is still there. */
Status slots_assign(const Config *config, const json_t *remembered, json_t **slots, Error *error);

/* The same from the state directory, to which any change is written back if `keep`. */
Status slots_load(const Config *config, bool keep, json_t **slots, Error *error);

/* The file that remembers them; free it. */
char *slots_path(const char *state_dir);
