/* One monitor's estimates, or summaries of them, in memory and packed. */
#pragma once

#include "config/config.h"
#include "daemon/engine/estimate.h"
#include "daemon/store/bytes.h"

/* The last three differ from what the value implies only in a summary. */
typedef enum {
    FIELD_VALUE,
    FIELD_LOW,
    FIELD_HIGH,
    FIELD_MEASURED,
    FIELD_BIAS,
    FIELD_MIN,
    FIELD_MAX,
    FIELD_WEIGHT, /* the number of estimates */
    FIELD_COUNT
} Field;

typedef struct {
    Time time;
    double numbers[FIELD_COUNT];
    MonitorState state;
    int model;
    const char *product, *reason;
} EstimateRow;

/* Empty when zeroed. */
typedef struct {
    ARRAY(EstimateRow) rows;
    TextList texts; /* that added rows point to */
} EstimateRows;

void estimate_rows_free(EstimateRows *rows);
#define AUTO_ESTIMATES __attribute__((cleanup(estimate_rows_free))) EstimateRows

EstimateRow estimate_to_row(const Estimate *estimate);
Estimate estimate_from_row(const EstimateRow *row);

/* Copies its texts. */
void estimate_rows_add(EstimateRows *rows, EstimateRow row);

void estimate_rows_pack(Bytes *out, const EstimateRows *rows, bool summaries);

/* Replaces what `rows` holds. The texts point into the block. */
void estimate_rows_unpack(Reader *in, EstimateRows *rows, bool summaries);

/* Folds rows into one. Empty when zeroed. */
typedef struct {
    EstimateRow row; /* with sums in place of means */
    double weights[FIELD_MIN];
} Summary;

/* Once a row has a value, those without one do not count: a stop's measurement must not be set against the running
 * part's estimate. Returns whether this row counts. The summary gets the last such row's state, and no texts. */
bool summary_add(Summary *summary, const EstimateRow *row);

static inline bool summary_is_empty(const Summary *summary) {
    return summary->row.numbers[FIELD_WEIGHT] == 0;
}

/* Leaves the summary empty. */
EstimateRow summary_take(Summary *summary);
