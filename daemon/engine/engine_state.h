/* The engine's insides, shared by the files that implement engine.h. */
#pragma once

#include "daemon/engine/holds/hold_list.h"
#include "daemon/engine/monitor_core.h"

struct Engine {
    const Config *config;
    EngineOutputs outputs;
    Time now;
    Duration phase;
    Time next_tick; /* the earliest of the monitors' */
    Signals *signals;
    AlertBoard *alerts;
    Fleet *fleet;
    Companions *companions;
    SensorWatch *sensors;
    bool *frozen; /* for each tag */
    Exclusions *exclusions;
    MonitorCore *monitors;
    HoldList *holds;
    uint64_t saved_hash, saved_sensors_hash;
    bool must_save;         /* something happened that a crash may not forget */
    bool must_save_sensors; /* and it concerns them; each monitor has such a flag too */
};

/* Every event begins and ends with these. `event` is taken and logged; it is NULL for samples. */
void engine_begin_event(Engine *engine, Time now, json_t *event);
void engine_end_event(Engine *engine);

/* The monitor, with its clock set to the engine's. */
Monitor *engine_monitor(const Engine *engine, size_t index);
