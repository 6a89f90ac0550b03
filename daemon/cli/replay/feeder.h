/* Hands a playback its samples and lab results, merged in the order in which they became known. */
#pragma once

#include "base/json.h"
#include "daemon/engine/playback/playback.h"

/* Set the first two; release it with feeder_finish(). */
typedef struct {
    Playback *playback;
    LabResults *results; /* in reported order; each gets the id and standing that it was entered with */
    size_t next;
    Time last;
    json_t *by_sample_id; /* the place in `results` of each sample's latest entry */
} Feeder;

/* A SampleSink whose context is a Feeder. */
void feeder_take(void *context, const SampleBatch *batch);

/* Runs up to the last sample, and drops the results that were reported later. */
void feeder_finish(Feeder *feeder);
