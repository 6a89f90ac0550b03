/* The table of what the service recorded lately: a row for each commit, with its samples and its estimates. */
#pragma once

#include "daemon/store/estimate_rows.h"
#include "daemon/store/roster.h"

/* A tick can be handed over after later samples, so a row may start this much before the row before it. */
#define RAW_DISORDER MINUTE

/* `estimates` has an entry for each of the roster's monitors. Call it within a transaction. */
Status raw_add(Store *store, Roster *roster, const SampleRows *samples, const EstimateRows *estimates, Error *error);

/* How far retention has got. */
typedef enum {
    MARK_RAW,       /* before it, means and summaries stand in for the raw table */
    MARK_SUMMARIES, /* before it, estimates are summarised */
    MARK_MEANS,     /* before it, only the means around lab results are left */
} Mark;

/* NO_TIME until it is set. */
Status mark_get(Store *store, Mark mark, Time *time, Error *error);
Status mark_set(Store *store, Mark mark, Time time, Error *error);
