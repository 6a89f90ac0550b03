/* Training in a child process, so that whatever goes wrong there costs no more than that round. */
#pragma once

#include "daemon/engine/training.h"

/* The argument that makes millwatchd the child. The memory limit in bytes follows it. */
#define TRAINER_ARGUMENT "--trainer"

/* Waits for the child, but kills it when the time is up or the descriptor `cancel` becomes readable.
 * Every failure is an outcome. */
TrainingOutcome trainer_run(const TrainingJob *job, const TrainerConfig *limits, int cancel);

/* The child's side: a job on standard input, and its outcome on standard output. */
Status trainer_main(int64_t max_memory_bytes, Error *error);
