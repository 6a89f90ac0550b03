/* Polls links for commissioning, each on its own thread and at its own period, and shows its working. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef struct Probe Probe;

/* `chosen` has a flag for each tag of the config. With `survey`, each tag's last cycle also has "around": for the
 * address before it, its own and the next, {"address", "words", "reason", "values": {ORDER: VALUE}}. */
Probe *probe_start(const Config *config, const bool *chosen, size_t cycles, bool survey);
void probe_destroy(Probe *probe);
DEFINE_AUTO(Probe, probe_destroy)

/* Waits for every link's next cycle: {"tags": {NAME: {"value", "quality", "time", "units", "link", "unit_id", "table",
 * "address", "words", "round_trip_ms", "reason"}}, "links": {NAME: {"up", "reason", ...}}}. Call it `cycles` times. */
json_t *probe_next_cycle(Probe *probe);
