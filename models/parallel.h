/* Independent tasks on several threads. */
#pragma once

#include <stddef.h>

/* The processors that this process may run on, up to 8. */
size_t usual_threads(void);

/* Runs task 0 to count - 1 in any order and returns when all are done. The caller's thread is one of `threads`. */
void run_in_parallel(size_t threads, size_t count, void (*task)(void *context, size_t index), void *context);
