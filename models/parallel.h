/* Independent tasks on several threads. */
#pragma once

#include <stddef.h>

/* Runs task 0 to count - 1 in any order and returns when all are done. The caller's thread is one of `threads`. */
void run_in_parallel(size_t threads, size_t count, void (*task)(void *context, size_t index), void *context);
