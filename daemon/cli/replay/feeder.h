/* Hands a playback its samples and lab results, merged in the order in which they became known. */
#pragma once

#include "daemon/engine/playback/playback.h"

/* Set the first two; release it with feeder_finish(). */
typedef struct {
    Playback *playback;
    LabResults *results; /* admitted, in reported order; `replaces` is a place here, from 1, and so the ids become */
    size_t next;
    Time last;
    const Config *questioning; /* for results whose products are yet to be compared with the line's; else NULL */
} Feeder;

/* A SampleSink whose context is a Feeder. */
void feeder_take(void *context, const SampleBatch *batch);

/* Runs up to the last sample, and drops the results that were reported later. */
void feeder_finish(Feeder *feeder);
