/* Repeats what the service did: its configs, events and models at their recorded times. */
#pragma once

#include "daemon/cli/replay/outcome.h"
#include "daemon/store/samples.h"

typedef struct {
    size_t compared, different; /* estimates, against the stored ones */
} Agreement;

/* Fills the outcome for the monitors that its config shares by name with the recorded ones. */
Status replay_recorded(Store *store, Outcome *outcome, Agreement *agreement, Error *error);

/* Tells of the damaged blocks that a replay has had to leave out, if any. */
void report_damage(const StoreArchive *archive);
