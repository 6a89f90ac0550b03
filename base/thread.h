/* Starting a thread that runs for long, and saying how soon it needs the processor. */
#pragma once

#include <pthread.h>

/* It blocks all signals, which are the main thread's to take; libmodbus, for one, raises SIGPIPE when it sends RTU over
 * a closed socket. Failing to start it ends the process, as running out of memory does. */
pthread_t thread_start(const char *name, void *(*run)(void *argument), void *argument);

typedef enum {
    PACE_PROMPT,  /* works briefly, and should not wait */
    PACE_PATIENT, /* works at length, gives way to whatever wakes, and takes a small share of a busy processor */
} Pace;

/* For the calling thread. It needs no privilege, and is only a hint. Patience adds up, so a patient thread's child
 * can be more patient still. */
void thread_set_pace(Pace pace);
