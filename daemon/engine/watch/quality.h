/* The `quality` alert: a product's 5% value is past its limit. */
#pragma once

#include "daemon/engine/watch/lab.h"

typedef struct {
    const Monitor *monitor;
    Alert *alert;
    /* For each product: true if the alert has named it, or else its newest board's cut when it was last inside. */
    json_t *standings;
} QualityWatch;

QualityWatch quality_watch_start(const Monitor *monitor, const json_t *saved);
void quality_watch_release(QualityWatch *watch);
json_t *quality_watch_save(const QualityWatch *watch);

void quality_watch_judge(QualityWatch *watch, const WatchedResult *results, size_t count);
