#include "base/thread.h"

#include <signal.h>

#include "base/memory.h"

pthread_t thread_start(const char *name, void *(*run)(void *argument), void *argument) {
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    memory_check(pthread_create(&thread, NULL, run, argument) == 0 ? &thread : NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(thread, name);
    return thread;
}
