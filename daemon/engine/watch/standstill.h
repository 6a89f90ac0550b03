/* A PLC in STOP goes on answering, with its last values or with zeros. One tag may do either, but not all at once. */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

/* What one poll shows of one device. A lively tag is one that usually changes from poll to poll. */
typedef struct {
    uint32_t lively, zero; /* lively tags, and those of them that read zero */
    uint32_t zeroed;       /* those that did not at the poll before */
    uint32_t standing;     /* those that are not zero, and have not moved for `still` polls */
    bool changed;          /* any tag but a clock or a counter */
    bool running;          /* the line of any lively tag */
    bool never_zero;       /* one of the zeros is of a tag that no stop of the line takes there */
} DevicePoll;

/* Zeroed, it has seen nothing. */
typedef struct {
    uint32_t still, longest_pause; /* in polls */
    uint32_t zeroed;               /* at the poll before */
    Time still_since;
} Standstill;

static inline bool counts_as_lively(uint32_t changes, uint32_t samples) {
    return changes >= 20 && 2 * changes >= samples;
}

/* True at the poll that shows the device to have stopped. */
bool standstill_add(Standstill *standstill, DevicePoll poll, Time now);
