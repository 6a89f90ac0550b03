/* The boards that failed in the lab and that nobody has acknowledged. */
#pragma once

#include "daemon/engine/watch/lab.h"

typedef struct {
    const Monitor *monitor;
    json_t *states;      /* by the id of each failed or held result */
    char *open_text;     /* of the unacknowledged failures, or NULL */
    char *latest_text;   /* of the latest board if it failed, or NULL */
    double value, limit; /* of the failure that is named */
} FailureWatch;

FailureWatch failure_watch_start(const Monitor *monitor, const json_t *saved);
void failure_watch_release(FailureWatch *watch);
json_t *failure_watch_save(const FailureWatch *watch);

/* Returns whether there is a failure that is new. */
bool failure_watch_judge(FailureWatch *watch, const WatchedResult *results, size_t count);

/* Someone has taken on all the failures so far. */
void failure_watch_acknowledge(FailureWatch *watch);

/* What the lab alert is to say of failures, or NULL. */
static inline const char *failure_watch_text(const FailureWatch *watch) {
    return watch->open_text ? watch->open_text : watch->latest_text;
}
