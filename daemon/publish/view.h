/* The service's status as it is shown to others: an estimate that is not current is taken out. */
#pragma once

#include "base/json.h"

/* {"service": bool, "monitors": {NAME: {...}}, "alerts": [...], "holds": [...], "lines": {...}}. A monitor is as in
 * `millwatch status`, cut down to what is published, with "age_s" and "valid_until"; its state is "unknown" if its
 * estimate is overdue. `status` is NULL while the service does not answer. Then the monitors of `previous` are all
 * unknown, and its alerts and holds stand, because lost data clears none. */
json_t *view_create(const json_t *status, const json_t *previous);

/* How long after its time a monitor's estimate counts as current. */
Duration view_lifetime(const json_t *monitor);
