/* The engine's side of a monitor: its life, its ticks, and which models it uses. */
#pragma once

#include "daemon/engine/monitor.h"
#include "daemon/engine/signals/signals.h"
#include "daemon/engine/watch/coverage.h"

typedef struct {
    Monitor monitor;
    CoverageWatch coverage;
    Time next_tick;
    uint64_t files;      /* of the model files last taken up */
    uint64_t saved_hash; /* of the state last kept */
    bool must_save;
    bool trainer_failed;
    size_t feature_room;
} MonitorCore;

/* `core->monitor` comes with its site, index, outputs, alerts, sensors, exclusions and time. */
void monitor_start(MonitorCore *core, const EnginePast *past);
void monitor_stop(MonitorCore *core);
void monitor_save(MonitorCore *core);

void monitor_tick(MonitorCore *core, const Signals *signals);

/* Takes the outcome's set. */
void monitor_trained(MonitorCore *core, TrainingOutcome outcome);

/* Shares the set. */
void monitor_activate(MonitorCore *core, ModelSet *set, Round round);

/* A record as JSON, or NULL; and keeping it if it differs from the last one kept. Takes `state`. */
json_t *state_recall(const EnginePast *past, const char *owner, const char *key);
void state_keep(const EngineOutputs *outputs, const char *owner, const char *key, json_t *state, uint64_t *last_hash);
