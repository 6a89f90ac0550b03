/* Follows a run of times that rises or falls, which is what tells autumn's repeated hour from its first passing. */
#pragma once

#include "drivers/table/time_reader.h"

/* Empty when zeroed. */
typedef struct {
    size_t count;
    Time last;
    Duration step; /* the last that was not 0; negative if the newest row comes first */
    bool broken;   /* it has turned round at least once */
} TimeOrder;

/* The first reading of the stamp that keeps to the order. `may_tie` is for runs where many rows share a time. */
Time time_order_choose(const TimeOrder *order, const Stamp *stamp, bool may_tie);

/* False if the time turns the order round. */
bool time_order_add(TimeOrder *order, Time time);
