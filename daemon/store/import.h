/* Loading history in bulk, also while the service runs. Imported values never expire. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/store/store.h"
#include "drivers/sample.h"

typedef struct {
    size_t added;
    size_t repeated; /* imported before */
    size_t changed;  /* imported before with another value or quality, which this one replaces */
    size_t recorded; /* left out, as the service has good values of that tag in that minute */
    size_t repaired; /* damaged blocks that made way */
} ImportCounts;

typedef struct StoreImport StoreImport;

/* `id` is from store_import_open(), or 0 for an import that cannot be undone. */
StoreImport *store_import_create(Store *store, const Config *config, int64_t id);
void store_import_destroy(StoreImport *import);
DEFINE_AUTO(StoreImport, store_import_destroy)

/* A SampleSink whose context is the StoreImport. It is fast while times rise, and commits as it goes, so do not call it
 * within store_begin(). After a failure it does nothing, and store_import_finish() gives the cause. */
void store_import_batch(void *context, const SampleBatch *batch);

Status store_import_finish(StoreImport *import, ImportCounts *counts, Error *error);

/* An import goes on record first, so that one which is cut short can be undone too. */
Status store_import_open(Store *store, Time now, const char *author, const char *files, int64_t *id, Error *error);

/* Call it in the transaction that stores those lab entries. */
Status store_import_add_results(Store *store, int64_t id, int64_t first, int64_t last, Error *error);

/* One that changed nothing leaves no record, and its id becomes 0. */
Status store_import_close(Store *store, int64_t *id, Error *error);

/* [{"id", "time", "author", "files", "from", "to", "samples", "lab_results", "finished", "undone"}], oldest first. */
Status store_imports(Store *store, json_t **imports, Error *error);

typedef struct {
    size_t samples, results;
} UndoCounts;

/* Takes back what it added or changed, but for what a later import changed again. */
Status store_import_undo(Store *store, int64_t id, Time now, const char *author, UndoCounts *counts, Error *error);
