/* How well a replay's estimates did, beside what a plant would have had without them. */
#pragma once

#include "daemon/cli/replay/outcome.h"
#include "daemon/cli/replay/verdict.h"

/* A lab result, with all that was known about its material before the result was. */
typedef struct {
    Time time; /* of the material's frame */
    double value;
    const KeptEstimate *said; /* NULL if nothing was said then */
    double last_lab, never_retrained;
    double product_mean; /* of the last 10 results of its product */
} ScoredResult;

typedef struct {
    ScoredResult *items;
    size_t count, capacity;
    SensorGain gain;
} ScoredResults;

/* Lists a lab monitor's accepted results from the replay's start on, in order of time. `*filled` carries frames from
 * one call to the next: it starts as NULL, and the caller destroys it. */
Status verify_results(const Outcome *outcome, size_t index, const Archive *archive, FrameJob **filled,
                      ScoredResults *verified, Error *error);

/* The object that `replay --json` prints for one monitor. */
json_t *score_monitor(const Outcome *outcome, size_t index, const ScoredResults *verified);

/* {kind: alerts a week} */
json_t *alerts_a_week(const Outcome *outcome, const size_t raised[ALERT_KIND_COUNT]);
