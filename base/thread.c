#include "base/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/* The kernel's struct sched_attr, for which glibc has no call. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t niceness;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
} Scheduling;

/* Since Linux 6.12 a waking thread takes the processor at once only from one with a longer time slice. */
void thread_set_pace(Pace pace) {
    enum { PATIENT_NICENESS = 5, PROMPT_SLICE_NS = 300000 };
    const bool prompt = pace == PACE_PROMPT;
    const Scheduling scheduling = {.size = sizeof scheduling,
                                   .policy = prompt ? SCHED_OTHER : SCHED_BATCH,
                                   .niceness = getpriority(PRIO_PROCESS, 0) + (prompt ? 0 : PATIENT_NICENESS),
                                   .slice_ns = prompt ? PROMPT_SLICE_NS : 0};
    /* A site that has given the service a real-time policy keeps it where it matters. */
    if (!prompt || sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
