/* The rows that a lab monitor trains on: those that came with its models, and then its own results. */
#pragma once

#include "daemon/engine/lab/live_model.h"

void lab_training_start(Monitor *monitor, const ResultLog *results, const LiveModel *model, bool retune);

/* How many rows a job would have now. */
size_t lab_training_rows(const ResultLog *results, const LiveModel *model);
