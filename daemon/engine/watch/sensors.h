/* Raises `sensor` alerts on tags that are frozen or give no usable value. */
#pragma once

#include "daemon/engine/alerts/alerts.h"
#include "daemon/engine/frame.h"

typedef struct SensorWatch SensorWatch;

SensorWatch *sensor_watch_create(const Config *config, AlertBoard *alerts, const json_t *saved);
void sensor_watch_destroy(SensorWatch *watch);
json_t *sensor_watch_save(const SensorWatch *watch);

/* Sees every sample, up to 100,000 a second. `running` has a flag for each line.
 * Sets `frozen[tag]` for each tag in the batch; the engine then takes a frozen tag's value for missing. */
void sensor_watch_observe(SensorWatch *watch, const SampleBatch *batch, const bool *running, bool *frozen);

/* The latest times at which tags that monitors read were frozen. Free its `items`. */
FrozenSpells sensor_watch_spells(const SensorWatch *watch);
