/* Starting a thread that runs for long. */
#pragma once

#include <pthread.h>

/* It blocks all signals, which are the main thread's to take; libmodbus, for one, raises SIGPIPE when it sends RTU over
 * a closed socket. Failing to start it ends the process, as running out of memory does. */
pthread_t thread_start(const char *name, void *(*run)(void *argument), void *argument);
