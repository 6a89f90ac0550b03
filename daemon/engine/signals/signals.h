/* The plant as the engine knows it: each tag's latest sample, the derived tags, and the past that monitors need. */
#pragma once

#include "config/config.h"
#include "daemon/engine/signals/trace.h"
#include "drivers/sample.h"

typedef struct Signals Signals;

/* Keeps the past that one monitor needs, or with NONE that all do. */
Signals *signals_create(const Config *config, size_t monitor);

/* Keeps no past. It follows only the flagged tags, their sources, and the lines whose running those decide. */
Signals *signals_of_tags(const Config *config, const bool *tags);
void signals_destroy(Signals *signals);
DEFINE_AUTO(Signals, signals_destroy)

/* For each tag, whether that past is made from it. */
const bool *signals_sources(const Signals *signals);

/* `frozen` has a flag for each tag, or is NULL. Returns the samples derived from good ones, valid until the next call.
 */
SampleBatch signals_add(Signals *signals, const SampleBatch *batch, const bool *frozen);

typedef struct {
    double value;
    Quality quality;
    Time time;        /* NO_TIME if it was never read */
    const char *text; /* of a text tag with a good value, else NULL */
} Reading;

Reading signals_reading(const Signals *signals, size_t tag, Time now);

/* Of a monitor's target or a line's product. */
const Trace *signals_trace(const Signals *signals, size_t tag);

/* Of a monitor's input. The stops of its line, which may be NONE, are gaps in it. */
const Trace *signals_input(const Signals *signals, size_t line, size_t tag);

/* Room for the cursors of trace_means(), for each of a monitor's inputs and lags. They change no result. */
uint32_t *signals_cursors(const Signals *signals, size_t monitor);

typedef struct {
    Trace running; /* 0 or 1; empty for a line that always runs */
    Trace speed;   /* in m/s, and 0 while stopped */
} LineTraces;

const LineTraces *signals_line(const Signals *signals, size_t line);

/* For each line, whether it was running at its latest sample. */
const bool *signals_running(const Signals *signals);

/* The product's configured name, or else its code as the PLC gives it. */
void signals_product_name(const Signals *signals, const LineConfig *line, double code, char *name, size_t size);
