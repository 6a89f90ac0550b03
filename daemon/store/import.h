/* Loading history in bulk, also while the service runs. Imported values never expire. */
#pragma once

#include "config/config.h"
#include "daemon/store/store.h"
#include "drivers/sample.h"

typedef struct {
    size_t added;
    size_t repeated; /* imported before */
    size_t changed;  /* imported before with another value or quality, which this one replaces */
    size_t recorded; /* left out, as the service has good values of that tag in that minute */
} ImportCounts;

typedef struct StoreImport StoreImport;

StoreImport *store_import_create(Store *store, const Config *config);
void store_import_destroy(StoreImport *import);
DEFINE_AUTO(StoreImport, store_import_destroy)

/* A SampleSink whose context is the StoreImport. It is fast while times rise, and commits as it goes, so do not call it
 * within store_begin(). After a failure it does nothing, and store_import_finish() gives the cause. */
void store_import_batch(void *context, const SampleBatch *batch);

Status store_import_finish(StoreImport *import, ImportCounts *counts, Error *error);
