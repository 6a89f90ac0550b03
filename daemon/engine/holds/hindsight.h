/* Estimates board again once later lab results have been learnt. Only board near a limit is worth the work. */
#pragma once

#include "daemon/engine/holds/production.h"

/* The `purpose` of its frame jobs; a policy's own are not negative. */
enum { PURPOSE_HINDSIGHT = -1 };

/* Asks for the frames of the slices that are not settled and could change sides. False if there are none. */
bool hindsight_fetch(const Production *production, size_t property);

/* False if the models have changed their lags meanwhile, so that the frames must be fetched again. */
bool hindsight_take(Production *production, size_t property, const FrameJob *job);
