/* Shows on a terminal how far a replay has come. */
#pragma once

#include "drivers/sample.h"

/* Set the first four. */
typedef struct {
    SampleSink *sink; /* that the samples go on to */
    void *context;
    Time first, last;
    int percent; /* last shown */
} Progress;

/* A SampleSink whose context is a Progress. */
void progress_take(void *context, const SampleBatch *batch);

/* Clears the line. */
void progress_finish(const Progress *progress);
