/* The past as the engine would have seen it, with the derived tags worked out. */
#pragma once

#include "daemon/engine/archive.h"
#include "daemon/engine/signals/signals.h"

/* `derived` has the samples that were derived from `batch`. */
typedef void WalkStep(void *context, const Signals *signals, const SampleBatch *batch, const SampleBatch *derived);

/* `wanted` has a flag for each tag; what those are derived from is read too. The signals know what held at `from`. */
Status signals_walk(const Config *config, const Archive *archive, const bool *wanted, Time from, Time to,
                    WalkStep *step, void *context, Error *error);
