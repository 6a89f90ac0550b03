/* The table of what the service recorded lately: a row for each commit, with its samples and its estimates. */
#pragma once

#include "daemon/store/estimate_rows.h"
#include "daemon/store/roster.h"

/* A tick can be handed over after later samples, so a row may start this much before the row before it. */
#define RAW_DISORDER MINUTE

/* `estimates` has an entry for each of the roster's monitors. Call it within a transaction. */
Status raw_add(Store *store, Roster *roster, const SampleRows *samples, const EstimateRows *estimates, Error *error);

typedef struct {
    Time first, last;
} TimeRange;

static inline void range_include(TimeRange *range, Time time) {
    range->first = MIN(range->first, time);
    range->last = MAX(range->last, time);
}

/* Adds a monitor's id and a section with its estimates, if it has any, to a block. */
void raw_put_estimates(Bytes *block, int64_t monitor, const EstimateRows *rows);

/* Appends a row of blocks that are packed already. */
Status raw_insert(Store *store, TimeRange range, const Bytes *estimates, const Bytes *samples, Error *error);

/* How far retention has got. */
typedef enum {
    MARK_RAW,       /* before it, means and summaries stand in for the raw table */
    MARK_SUMMARIES, /* before it, estimates are summarised */
    MARK_MEANS,     /* before it, only the means around lab results are left */
} Mark;

/* NO_TIME until it is set. */
Status mark_get(Store *store, Mark mark, Time *time, Error *error);
Status mark_set(Store *store, Mark mark, Time time, Error *error);
