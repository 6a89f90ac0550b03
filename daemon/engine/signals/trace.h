/* One signal's past: a step function with gaps, whose mean over any window costs two look-ups. */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

/* The integral since the trace began. The area has two parts, so that one wild value cannot round away all later ones.
 */
typedef struct {
    double area, area_rest;
    Duration known;
} Integral;

typedef struct {
    Time time;
    double value; /* NaN starts a gap */
    Integral before;
} TracePoint;

/* Zeroed but for the first two fields, it is empty. */
typedef struct {
    Duration exact; /* older points are thinned out, so that memory grows only with the logarithm of time */
    bool category;  /* older points are dropped instead */
    ARRAY(TracePoint) points;
    Time expires;
    Duration period; /* of the latest sample */
} Trace;

/* `value` holds from `time` until the next one, or until `expires`. */
void trace_add(Trace *trace, Time time, double value, Time expires, Duration period);

/* NaN in a gap. For a gap's first few periods, the value from before it, with `*held` set. */
double trace_value(const Trace *trace, Time time, bool *held);

Integral trace_integral(const Trace *trace, Time time);

/* NaN if too little of the window is known. */
double integral_mean(Integral from, Integral to, Duration window);

/* The means over `count` adjoining windows, written `stride` apart. Window k is from edges[k + 1] to edges[k] before
 * `time`. `cursors` has a number for each edge. Any will do, but those of the last call make a slightly later one fast.
 */
void trace_means(const Trace *trace, Time time, const Duration *edges, size_t count, uint32_t *cursors, double *means,
                 size_t stride);

/* Asks the processor to load what such a call will read. */
static inline void trace_prefetch(const Trace *trace, const uint32_t *cursors, size_t count) {
    for (size_t k = 0; k <= count; k++)
        if ((size_t)cursors[k] + 2 < trace->points.count) {
            __builtin_prefetch(trace->points.items + cursors[k]);
            __builtin_prefetch(trace->points.items + cursors[k] + 2);
        }
}

/* For a signal that is never negative: when its integral, in units times seconds, differed by `change` from that at
 * `time`. NO_TIME if that is not on record. */
Time trace_time_of_change(const Trace *trace, Time time, double change);

/* Whether any known value from `from` to `to` is other than `value`. */
bool trace_departs_from(const Trace *trace, double value, Time from, Time to);

/* Whether a gap of at least that length ended from `from` to `to`. */
bool trace_gap_ended(const Trace *trace, Duration least, Time from, Time to);
