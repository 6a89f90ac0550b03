/* The measured targets together. Those of one machine share one drift alert, and those that are the same on several
 * machines are sisters, which tell weather from wear. */
#pragma once

#include "daemon/engine/monitor.h"

Fleet *fleet_create(const Config *config);
void fleet_destroy(Fleet *fleet);

/* After the monitors that were due have ticked. */
void fleet_tick(Fleet *fleet, Time now);
