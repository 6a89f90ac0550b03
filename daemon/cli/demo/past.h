/* Gives a made-up site the record that a service would have left. */
#pragma once

#include "daemon/engine/playback/playback.h"
#include "daemon/store/writer.h"

typedef struct {
    StoreWriter *writer;
    size_t estimates;
} Recorder;

/* A writer whose troubles are told by its next flush. */
Status recorder_open(const Config *config, const char *config_text, Time start, StoreWriter **writer, Error *error);

/* For a playback whose estimates, alerts, models and records go to the recorder's writer. */
PlaybackOptions recorder_options(Recorder *recorder, Time start);
