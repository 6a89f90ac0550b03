/* A lab monitor's training job: what goes into it, and the work itself. */
#pragma once

#include "daemon/engine/lab/fold.h"

/* The rows that came with the models, and then the book's. With `afresh` all is retuned. */
void lab_training_start(Monitor *monitor, const LabBook *book, const LabFold *fold, bool afresh);

/* How many rows a job would have now. */
size_t lab_training_rows(const LabBook *book, const LabFold *fold);

TrainingOutcome lab_training_run(const TrainingJob *job);
