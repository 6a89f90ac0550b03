/* When to try again: after one period, then two, four and so on, up to the link's max_backoff, for ever. */
#pragma once

#include "config/config.h"

/* All is well when it is zeroed. */
typedef struct {
    Duration delay;
    Time retry_at;
} Backoff;

static inline void backoff_extend(Backoff *backoff, const LinkConfig *link, Time tick) {
    backoff->delay = MAX(MIN(2 * backoff->delay, link->max_backoff), link->period);
    backoff->retry_at = time_floor(tick, link->period) + backoff->delay;
}

static inline bool backoff_is_over(const Backoff *backoff, Time tick) {
    return !backoff->delay || tick >= backoff->retry_at;
}
