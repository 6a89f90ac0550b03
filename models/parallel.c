#include "models/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*task)(void *context, size_t index);
    void *context;
} TaskQueue;

size_t usual_threads(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)MIN(CPU_COUNT(&allowed), 8) : 1;
}

static void *take_tasks(void *argument) {
    TaskQueue *queue = argument;
    for (size_t index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->task(queue->context, index);
    return NULL;
}

void run_in_parallel(size_t threads, size_t count, void (*task)(void *context, size_t index), void *context) {
    TaskQueue queue = {.count = count, .task = task, .context = context};
    const size_t wanted = MIN(threads, count);
    AUTO_FREE pthread_t *helpers = NEW(pthread_t, wanted);
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, take_tasks, &queue) == 0)
        started++;
    take_tasks(&queue);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}
