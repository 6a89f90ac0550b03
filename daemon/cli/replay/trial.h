/* A trial of the drift alerts on a site's own record: with its known events, and with a fault added. */
#pragma once

#include "daemon/cli/command.h"
#include "daemon/cli/replay/outcome.h"
#include "rows/options.h"

typedef struct Trial Trial;

/* From --events, --step, --creep and --onset. The record runs from `start` to `last`. */
Status trial_create(const Invocation *invocation, const TableOptions *table, const Config *config, Time start,
                    Time last, Trial **trial, Error *error);
void trial_destroy(Trial *trial);

/* Samples go on to that sink with the fault added. trial_take() is a SampleSink whose context is a Trial. */
void trial_connect(Trial *trial, SampleSink *sink, void *context);
void trial_take(void *context, const SampleBatch *batch);

/* Adds "machines" to the summary, and "baseline" to each measured monitor. `playback` may be NULL. */
void trial_score(const Trial *trial, const Outcome *outcome, Playback *playback, json_t *summary);

void print_machines(const json_t *summary, FILE *stream);
