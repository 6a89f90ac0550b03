/* The alerts that lab results decide: `model`, `quality`, and `lab` for one that is overdue, held or past the limit. */
#pragma once

#include "daemon/engine/watch/lab.h"

typedef struct ResultWatch ResultWatch;

ResultWatch *result_watch_create(const Monitor *monitor, const json_t *saved);
void result_watch_destroy(ResultWatch *watch);
json_t *result_watch_save(const ResultWatch *watch);

/* As lab_watch_results() and lab_watch_disagrees(). */
void result_watch_judge(ResultWatch *watch, const WatchedResult *results, size_t count);
bool result_watch_disagrees(const ResultWatch *watch);

void result_watch_tick(ResultWatch *watch, bool running);
