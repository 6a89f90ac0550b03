#include "drivers/modbus/link_thread.h"

#include <pthread.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "drivers/modbus/poller.h"

typedef struct {
    int64_t polls, missed, late;
    Duration cycle;
    Traffic traffic;
} Counters;

struct LinkThread {
    pthread_t thread;
    PollPlan *plan;
    Interrupt *interrupt;
    Poller *poller;
    Duration clock_offset;
    CycleSink *sink;

    pthread_mutex_t lock; /* for all below */
    void *context;
    uint32_t *tags; /* for each point, its index in the config now in force */
    Counters counters;
    json_t *faults;
    uint64_t faults_revision;
};

static Time thread_clock(const LinkThread *thread) {
    return boot_clock_now() + thread->clock_offset;
}

static void hand_over(LinkThread *thread, const Cycle *cycle, Counters *counters, Time began) {
    const SampleBatch batch = {
        .time = thread_clock(thread), .samples = cycle->samples, .count = cycle->count, .texts = cycle->texts};
    counters->polls++;
    counters->cycle = batch.time - began;
    counters->traffic = *connection_traffic(poller_connection(thread->poller));

    pthread_mutex_lock(&thread->lock);
    for (size_t i = 0; i < cycle->count; i++)
        cycle->samples[i].tag = thread->tags[cycle->samples[i].tag];
    thread->counters = *counters;
    if (thread->faults_revision != poller_faults_revision(thread->poller)) {
        thread->faults_revision = poller_faults_revision(thread->poller);
        json_decref(thread->faults);
        thread->faults = poller_faults(thread->poller);
    }
    thread->sink(thread->context, &batch, &cycle->health);
    pthread_mutex_unlock(&thread->lock);
}

/* A poll that is overdue starts at once; those whose whole period has passed are counted, never made up for. */
static Time await_next_tick(const LinkThread *thread, Time last, Counters *counters) {
    const Duration period = thread->plan->link.period;
    const Time next = time_floor(last, period) + period;
    const Time current = time_floor(thread_clock(thread), period);
    const Time due = MAX(next, current);
    interrupt_sleep(thread->interrupt, due - thread->clock_offset);
    const Time woken = time_floor(thread_clock(thread), period);
    const Time tick = MAX(due, woken);
    /* The first poll begins at any point of a period, and has to connect. */
    counters->missed += counters->polls > 1 ? (due - next) / period : 0;
    counters->late += (tick - due) / period;
    return tick;
}

static void *run(void *argument) {
    LinkThread *thread = argument;
    thread_set_pace(PACE_PROMPT);
    Counters counters = {0};
    for (Time tick = thread_clock(thread); !interrupt_raised(thread->interrupt);) {
        const Time began = thread_clock(thread);
        const Cycle *cycle = poller_poll(thread->poller, tick);
        if (interrupt_raised(thread->interrupt))
            break;
        hand_over(thread, cycle, &counters, began);
        poller_finish_cycle(thread->poller);
        tick = await_next_tick(thread, tick, &counters);
    }
    return NULL;
}

static void take_tag_indexes(LinkThread *thread, const PollPlan *plan) {
    for (size_t i = 0; i < plan->points.count; i++)
        thread->tags[i] = plan->points.items[i].tag;
}

LinkThread *link_thread_start(const Config *config, size_t link, Duration clock_offset, CycleSink *sink,
                              void *context) {
    LinkThread *thread = NEW(LinkThread, 1);
    thread->plan = poll_plan_create(config, link);
    thread->interrupt = interrupt_create();
    thread->poller = poller_create(thread->plan, POLL_AS_PLANNED, thread->interrupt);
    thread->clock_offset = clock_offset;
    thread->sink = sink;
    thread->context = context;
    thread->tags = NEW(uint32_t, thread->plan->points.count);
    thread->faults = poller_faults(thread->poller);
    take_tag_indexes(thread, thread->plan);
    pthread_mutex_init(&thread->lock, NULL);
    thread->thread = thread_start("link", run, thread);
    return thread;
}

bool link_thread_adopt(LinkThread *thread, const Config *config, size_t link, void *context) {
    AUTO(PollPlan) plan = poll_plan_create(config, link);
    if (!poll_plan_equal(plan, thread->plan))
        return false;
    pthread_mutex_lock(&thread->lock);
    take_tag_indexes(thread, plan);
    thread->context = context;
    pthread_mutex_unlock(&thread->lock);
    return true;
}

static json_t *milliseconds_json(Duration duration) {
    return duration ? json_real((double)duration / MILLISECOND) : json_null();
}

json_t *link_thread_status(LinkThread *thread) {
    pthread_mutex_lock(&thread->lock);
    const Counters counters = thread->counters;
    json_t *faults = json_deep_copy(thread->faults);
    pthread_mutex_unlock(&thread->lock);

    const Traffic *traffic = &counters.traffic;
    AUTO_FREE char *address = link_address(&thread->plan->link);
    json_t *status = json_pack(
        "{so sf sI sI sI sI sI sI sI sI so so so}", "address", json_from_text(address), "period_s",
        duration_seconds(thread->plan->link.period), "polls", (json_int_t)counters.polls, "missed_polls",
        (json_int_t)counters.missed, "late_polls", (json_int_t)counters.late, "requests", (json_int_t)traffic->requests,
        "timeouts", (json_int_t)traffic->timeouts, "bad_replies", (json_int_t)traffic->bad_replies, "exceptions",
        (json_int_t)traffic->exceptions, "connections", (json_int_t)traffic->connections, "cycle_ms",
        milliseconds_json(counters.cycle), "round_trip_ms", milliseconds_json(traffic->round_trip), "max_round_trip_ms",
        milliseconds_json(traffic->max_round_trip));
    json_object_update_new(status, faults);
    return status;
}

void link_thread_stop(LinkThread *thread) {
    if (!thread)
        return;
    interrupt_raise(thread->interrupt);
    pthread_join(thread->thread, NULL);
    poller_destroy(thread->poller);
    interrupt_destroy(thread->interrupt);
    poll_plan_destroy(thread->plan);
    pthread_mutex_destroy(&thread->lock);
    json_decref(thread->faults);
    free(thread->tags);
    free(thread);
}
