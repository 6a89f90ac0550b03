/* The engine's hold list, for all lines with lab monitors. It also says when a sample should be cut. */
#pragma once

#include "daemon/engine/holds/hold.h"
#include "daemon/engine/monitor_core.h"

typedef struct HoldList HoldList;

/* The monitors have started, and they and the signals outlive it. */
HoldList *hold_list_create(const Config *config, const EngineOutputs *outputs, MonitorCore *monitors,
                           const Signals *signals, const EnginePast *past, Time now);
void hold_list_destroy(HoldList *list);

/* Holds are kept as they change. This keeps the board that they are judged from. */
void hold_list_save(HoldList *list);

/* Call after the monitors that were due have ticked. */
void hold_list_tick(HoldList *list, Time now);

void hold_list_lab(HoldList *list, Time now, const LabResult *result);

/* Give it every frame job that comes back. False if it is a policy's. */
bool hold_list_frames(HoldList *list, Time now, const FrameJob *job);

/* {"command": "release" | "downgrade" | "scrap", "id", "by", "author", "note"?} */
Status hold_list_request(HoldList *list, Time now, const json_t *request, json_t *reply, Error *error);

/* Adds "holds", the newest open ones, and "lines". */
void hold_list_status(const HoldList *list, json_t *status);

const Holds *hold_list_holds(const HoldList *list);

/* After this, the list can only be destroyed. */
Holds hold_list_take_holds(HoldList *list);
