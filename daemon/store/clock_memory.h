/* What the service knows of its clock's errors, kept across a restart. */
#pragma once

#include "daemon/store/retime.h"

typedef struct {
    Time guessed_from; /* the service started behind its record, and has counted on from its end; or NO_TIME */
    ShortText boot;    /* the id of the boot in which it did */
    Duration offset;   /* its Time minus that boot's clock */
    TimeShift undone;  /* the last move back, from where it landed; its `by` is 0 if there is none */
} ClockMemory;

Status store_clock_memory(Store *store, ClockMemory *memory, Error *error);
Status store_clock_memory_keep(Store *store, const ClockMemory *memory, Error *error);
