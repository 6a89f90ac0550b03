/* Past samples, from wherever they are kept. */
#pragma once

#include "drivers/sample.h"

typedef struct {
    void *context;

    /* Delivers the samples from `from` to `to`, both included, in time order and as they were given to the engine.
     * `wanted` has a flag for each tag. Where only means are left it delivers those, with their spacing. */
    Status (*read)(void *context, const bool *wanted, Time from, Time to, SampleSink *sink, void *sink_context,
                   Error *error);

    /* The time of the oldest sample of any wanted tag, or NEVER. */
    Time (*first)(void *context, const bool *wanted);
} Archive;
