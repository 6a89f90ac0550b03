/* What every source of measurements delivers: a device, a file, the store or the simulator. */
#pragma once

#include "base/timestamp.h"

/* Stored by number: add only at the end. */
typedef enum {
    QUALITY_GOOD,
    QUALITY_MISSING,      /* never read, an empty cell, or a derived tag whose `when` is false */
    QUALITY_STALE,        /* too old to be current, or from a PLC whose heartbeat stands still */
    QUALITY_NO_LINK,      /* no connection, or the port is gone */
    QUALITY_TIMEOUT,      /* the unit did not answer */
    QUALITY_BAD_REPLY,    /* the answer was corrupt, cut short or meant for another request */
    QUALITY_REFUSED,      /* the device answered with an exception */
    QUALITY_INVALID,      /* a "no value" code, or not a finite number */
    QUALITY_OUT_OF_RANGE, /* outside the tag's `valid` range */
    QUALITY_FROZEN,       /* standing still, though it used to change all the time */
    QUALITY_COUNT
} Quality;

typedef struct {
    double value;    /* NaN unless the quality is good; for a text tag, its text_code() */
    uint32_t tag;    /* an index into Config.tags */
    uint8_t quality; /* a Quality */
} Sample;

/* Samples that share a time: one poll of a link, or one row of a file. A tag appears at most once. */
typedef struct {
    Time time;
    Duration spacing; /* of a record's rows; 0 for polled samples, which come at their tags' periods */
    const Sample *samples;
    size_t count;
    const char *const *texts; /* NULL, or beside each sample the text of a text tag and NULL for the others */
} SampleBatch;

typedef void SampleSink(void *context, const SampleBatch *batch);

const char *quality_name(Quality quality);
Quality quality_named(const char *name);

/* Whether it is one of the numbers that devices and historians commonly give for "no value". */
bool is_fault_code(double value);
