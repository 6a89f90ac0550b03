/* What the writer's thread shares with those that feed it. The lock is never held while the disk is used. */
#pragma once

#include <pthread.h>

#include "daemon/store/parcel.h"
#include "daemon/store/writer.h"

/* A write that takes longer is a stall. */
#define STALL_PATIENCE (10 * SECOND)

typedef struct Job {
    struct Job *next;
    StoreWork *work;
    StoreDone *done; /* NULL for one that its owner waits for */
    bool ended;
    void *context;
    uint64_t turn; /* the first one that covers all that came before it */
    Status status;
    Error error;
} Job;

struct StoreWriter {
    /* Constant. */
    pthread_t thread;
    int directory_lock, descriptor;
    char *state_dir;

    /* The writer's thread's own. */
    Store *store;
    Roster *roster;

    /* The engine's thread's own. */
    TroubleSink *troubled;
    void *context;
    size_t monitor_count;
    bool trouble_told;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t wake, progressed;
    Parcel *parcels;  /* sealed, oldest first */
    Parcel *open;     /* being filled, or NULL */
    SampleRows spare; /* empty room for the next one */
    Job *jobs, *answered;
    Time due;            /* of the next turn, on the boot clock; or NEVER */
    Time busy_since;     /* of the write in hand, or NEVER */
    uint64_t turn;       /* a turn writes all that was handed over before it began */
    uint64_t turn_ended; /* the last one that did */
    uint64_t turn_written;
    bool stopping;
    bool failing, retention_failing;
    Error failure;
    size_t waiting_bytes, waiting_estimates;
    WriterCounts counts;
};

void *writer_thread(void *context);

/* Call these with the lock held. */
void writer_seal(StoreWriter *writer);
void writer_answer(StoreWriter *writer, Job *job);
void jobs_append(Job **jobs, Job *job);
void writer_wait(StoreWriter *writer, pthread_cond_t *condition, Duration most);
