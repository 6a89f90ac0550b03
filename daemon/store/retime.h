/* Moving what was recorded under a wrong clock to its true time. */
#pragma once

#include "daemon/store/store.h"

/* Applies from `from` until the next one. */
typedef struct {
    Time from;
    Duration by;
    bool yields; /* where it lands on the stretch before it, its own samples are set aside */
} TimeShift;

typedef ARRAY(TimeShift) TimeShifts;

typedef enum {
    RETIME_OWN, /* only the times that came from this PC's clock */
    RETIME_ALL, /* those from files and from people too */
} RetimeScope;

/* The shifts are in order. Where a later stretch lands on an earlier one, the earlier one's samples and estimates are
 * set aside, its lab results never lose their spacing, and its other entries take the last time before it. `set_aside`,
 * which may be NULL, says whether any were. Call it within a transaction. */
Status store_retime(Store *store, const TimeShifts *shifts, RetimeScope scope, bool *set_aside, Error *error);

/* For each stored id its new one, or 0. */
typedef ARRAY(uint32_t) IdMap;

typedef struct {
    Time from;
    IdMap tags, monitors;
} Renumbering;

static inline void renumbering_free(Renumbering *renumbering) {
    free(renumbering->tags.items);
    free(renumbering->monitors.items);
}

/* Moves the samples and estimates from a time on into other series. Call it within a transaction. */
Status store_renumber(Store *store, const Renumbering *renumbering, Error *error);

/* A gap that is longer than an error of the clock by no more than this is that error coming in. */
#define CLOCK_REBOOT (15 * MINUTE)

/* A start of the service, and the time since the record before it ended, which is NEVER at the very beginning. */
typedef struct {
    Time start;
    Duration length;
} RecordGap;

/* The latest gap that is at least so long; its start is NO_TIME if there is none. */
Status store_latest_gap(Store *store, Duration least, RecordGap *gap, Error *error);
