/* What the store's tests and its benchmark share. */
#pragma once

#include "daemon/store/sample_rows.h"
#include "daemon/store/samples.h"
#include "daemon/store/writer.h"
#include "tests/support/configs.h"

/* 2026-01-01T00:00:00Z */
#define NEW_YEAR (INT64_C(1767225600) * SECOND)

/* Tags flow (a float), level (counts of 0.1), recipe (the product code) and grade (a text); monitors bond and swell.
 * `more` is further YAML. */
Config *small_site(const char *more);
enum { FLOW, LEVEL, RECIPE, GRADE };

Store *opened_store(const char *state_dir, StoreAccess access);

typedef struct {
    int raised, cleared;
    char last[1024];
} Troubles;

/* Started with this config. `troubles` may be NULL, and then any trouble fails the test. */
StoreWriter *started_writer(const char *state_dir, const Config *config, Time now, Troubles *troubles);

/* Flushes, and does the retention that is due. */
void settle_store(StoreWriter *writer, const Config *config);

/* Waits a moment for something to dispatch, and does. */
void dispatch_soon(StoreWriter *writer);

SampleRows read_back(const char *state_dir, const Config *config, const bool *wanted, Time from, Time to);

/* Bit for bit. The order of tags within a row does not count. */
void assert_same_rows(const SampleRows *found, const SampleRows *expected);

/* The sample of a tag in a row, or NULL. */
const Sample *sample_in(const SampleRows *rows, size_t row, uint32_t tag);

int64_t select_integer(const char *state_dir, const char *sql);

/* Runs SQL on the store's file as another program would. */
void tamper(const char *state_dir, const char *sql);
