/* What a line has made in the last days, in slices of a few minutes, and what was estimated of each. */
#pragma once

#include "daemon/engine/holds/hold.h"
#include "daemon/engine/monitor.h"
#include "daemon/engine/signals/signals.h"

#define PRODUCTION_MEMORY (7 * DAY)
#define PRODUCTION_KEY "made/"

/* A product and its hold go on across a shorter gap. */
#define LONGEST_STOP (2 * HOUR)

/* One property of one slice. */
typedef struct {
    double value, deviation; /* the means of the live estimates; the latter is that of a lab test. NaN for none */
    double last;             /* the live estimate at the slice's last tick */
    double shift, narrowing; /* what hindsight adds to the value, and its factor on the deviation */
    Range limits;
    int estimates;
} SliceEstimate;

typedef struct {
    Time from, to; /* the end is not included */
    Time last_tick;
    char product[PRODUCT_SIZE];
    double volume; /* in m3, or NaN */
    json_t *labels[LABEL_KINDS];
    SliceEstimate *properties;
    int64_t page; /* the record that keeps it */
    bool unsaved;

    /* The hold list fills these in, and keeps them with the holds. */
    double risk;
    size_t riskiest; /* the property */
    int64_t hold;    /* the last one that covered it, or 0 */
    bool held;       /* by an open hold */
    bool settled;    /* estimates no longer change that */
    bool ships;      /* it is old enough to */
    bool late;       /* it was held only after it could ship */
} Slice;

/* The end is not included. */
typedef struct {
    Time from, to;
} Stretch;

/* A label that was read at its station, for board that the frames have yet to reach. */
typedef struct {
    LabelKind kind;
    Time time;
    char *text;
} LabelReading;

typedef struct {
    const char *name; /* the line's, or that of a monitor without one */
    const LineConfig *line;
    ARRAY(Monitor *) properties; /* its lab monitors */
    const Monitor *lead;         /* the one that ticks most often */
    ARRAY(Slice) slices;         /* oldest first */
    ARRAY(Stretch) stops;        /* the same. Time in neither is unwatched: board may have been made */

    ARRAY(LabelReading) readings;
    double last_label[LABEL_KINDS];
    Time label_read[LABEL_KINDS];
    int64_t page, oldest_page;
    size_t on_page;
} Production;

static inline Duration slice_length(const Production *production) {
    return MIN(5 * MINUTE, production->line->holds.next_to_a_test / 6);
}

void production_add_property(Production *production, Monitor *monitor);
void production_clear(Production *production);

/* Call after the lead has ticked. True if the line is in sight again after an unwatched time. */
bool production_tick(Production *production, const Signals *signals);

/* The first slice that ends after the time, or the count. */
size_t production_find(const Production *production, Time time);

/* The slice that has the time, or else the nearest within a slice's length; NULL for none. */
Slice *production_at(const Production *production, Time time);

/* With its limits. */
void slice_set_product(const Production *production, Slice *slice, const char *product);

/* Puts slices without estimates where there are none from `from` to `to`. */
void production_fill(Production *production, Time from, Time to, const char *product);

/* The first unwatched part of that time, or an empty stretch. A gap as short as a restart is none. */
Stretch production_unwatched(const Production *production, Time from, Time to);

/* Adds the text to the array, which may be NULL at first, unless it is there. */
bool labels_add(json_t **labels, const char *text);

void production_save(Production *production, const EngineOutputs *outputs);

/* The stops are kept apart from the slices, as they grow while none does. */
json_t *production_save_stops(const Production *production);
void production_load_stops(Production *production, const json_t *saved);

/* False if the record is another line's. Estimates that were made under another definition are left out. */
bool production_load(Production *production, const Record *record);
