/* The engine's slow work. One thread reads frames from the store; another runs the trainers, one at a time. */
#pragma once

#include "daemon/service/service.h"

Jobs *jobs_create(Service *service);

/* These take the job, and give its result to the engine later. */
void jobs_fetch(Jobs *jobs, FrameJob *job);
void jobs_train(Jobs *jobs, TrainingJob *job);

/* Forgets the jobs that are out, and ends a running trainer. */
void jobs_drop(Jobs *jobs);

/* Drops them, and waits for the threads. Later jobs are dropped at once. */
void jobs_stop(Jobs *jobs);

/* Only once they are stopped and the service's inbox is empty. */
void jobs_destroy(Jobs *jobs);

/* The monitor whose models are being trained, or NULL. */
const char *jobs_training(const Jobs *jobs);
