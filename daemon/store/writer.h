/* The service's way to the disk: a thread with the write connection, behind a bounded queue. It also applies retention.
 * Call everything from the engine's thread, but for store_writer_flush(). Only that, store_writer_run() and
 * destroying wait for the disk.
 *
 * Things are committed in the order given: alerts, rounds and starts at once, the rest within 25 s. While the disk
 * fails they wait in memory. Once the queue is full, samples are dropped and counted. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/store.h"

typedef struct StoreWriter StoreWriter;

/* Told once when the disk fills, fails or stalls, and with NULL when all that waited is written. */
typedef void TroubleSink(void *context, const char *trouble);

/* Opens the store for writing, and locks the state directory: a second writer is refused. */
Status store_writer_create(const char *state_dir, TroubleSink *troubled, void *context, StoreWriter **writer,
                           Error *error);

/* Commits what waits, if it can, and makes the callbacks that are due. Flush first to learn of a failure. */
void store_writer_destroy(StoreWriter *writer);
DEFINE_AUTO(StoreWriter, store_writer_destroy)

/* All callbacks come from within store_writer_dispatch(). Call it when the descriptor is readable, and once a second,
 * which is how a stall is noticed. */
int store_writer_descriptor(const StoreWriter *writer);
void store_writer_dispatch(StoreWriter *writer);

/* At each start and reload, before anything else: indexes of tags and monitors refer to this config from here on. It
 * copies what it needs. A NULL text is that of the last start. */
void store_writer_start(StoreWriter *writer, Time now, const Config *config, const char *config_text);

/* These match EngineOutputs, and copy or share their arguments. */
void store_writer_samples(StoreWriter *writer, const SampleBatch *batch);
void store_writer_estimate(StoreWriter *writer, size_t monitor, const Estimate *estimate);
void store_writer_alert(StoreWriter *writer, const AlertEvent *event);
void store_writer_round(StoreWriter *writer, size_t monitor, const Round *round, ModelSet *set);
void store_writer_keep(StoreWriter *writer, const Record *record);
void store_writer_event(StoreWriter *writer, Time time, const json_t *event);

typedef Status StoreWork(void *context, Store *store, Error *error);
typedef void StoreDone(void *context, Status status, const Error *error);

/* A confirmed write. Once all that came before is on disk, `work` runs on the writer's thread, in a transaction: for
 * instance store_lab_add(). It may be NULL, to confirm just what came before. `done` is called exactly once: with OK
 * after the commit, or with the cause, and then the work left no trace. Work that waits behind a stalled disk fails
 * after some seconds; work that is itself in the stalled commit is answered when the disk answers. */
void store_writer_confirm(StoreWriter *writer, StoreWork *work, StoreDone *done, void *context);

/* The same, but it waits for the outcome and makes no callback. `waiting` is called once a second meanwhile. */
Status store_writer_run(StoreWriter *writer, StoreWork *work, void *context, void (*waiting)(void), Error *error);

/* For any thread: waits until other connections can read all that was handed over. Fails if the disk does. */
Status store_writer_flush(StoreWriter *writer, Error *error);

typedef struct {
    uint64_t written, waiting, dropped; /* samples */
    uint64_t dropped_estimates;         /* only after a day or more without a disk */
} WriterCounts;

WriterCounts store_writer_counts(StoreWriter *writer);
