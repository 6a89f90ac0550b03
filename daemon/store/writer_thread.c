#include <sys/eventfd.h>
#include <time.h>

#include "base/wall_clock.h"
#include "daemon/store/retention.h"
#include "daemon/store/writer_state.h"

#define RETRY_AFTER (2 * SECOND)

void writer_seal(StoreWriter *writer) {
    Parcel **end = &writer->parcels;
    while (*end)
        end = &(*end)->next;
    *end = TAKE(writer->open);
}

void jobs_append(Job **jobs, Job *job) {
    while (*jobs)
        jobs = &(*jobs)->next;
    job->next = NULL;
    *jobs = job;
}

void writer_answer(StoreWriter *writer, Job *job) {
    job->ended = true;
    pthread_cond_broadcast(&writer->progressed);
    if (!job->done)
        return;
    jobs_append(&writer->answered, job);
    eventfd_write(writer->descriptor, 1);
}

void writer_wait(StoreWriter *writer, pthread_cond_t *condition, Duration most) {
    struct timespec limit;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    const Time end = limit.tv_sec * SECOND + limit.tv_nsec / 1000 + MIN(most, HOUR);
    limit = (struct timespec){end / SECOND, end % SECOND * 1000};
    pthread_cond_timedwait(condition, &writer->lock, &limit);
}

static void begin_disk_work(StoreWriter *writer) {
    writer->busy_since = boot_clock_now();
    pthread_mutex_unlock(&writer->lock);
}

static void end_disk_work(StoreWriter *writer) {
    pthread_mutex_lock(&writer->lock);
    writer->busy_since = NEVER;
}

/* Fresh memory would cost the engine's thread a page fault every 256 values. Room that was hardly used goes back. */
static void recycle(StoreWriter *writer, SampleRows *rows) {
    if (writer->spare.samples.capacity || rows->samples.count < rows->samples.capacity / 4)
        return;
    sample_rows_clear(rows);
    writer->spare = *rows;
    *rows = (SampleRows){0};
}

static Status write_oldest_parcel(StoreWriter *writer, Error *error) {
    Parcel *parcel = writer->parcels;
    begin_disk_work(writer);
    if (parcel->roster) {
        roster_destroy(writer->roster);
        writer->roster = TAKE(parcel->roster);
    }
    const Status status = parcel_write(parcel, writer->store, writer->roster, error);
    end_disk_work(writer);
    TRY(status);
    writer->parcels = parcel->next;
    writer->waiting_bytes -= sample_rows_bytes(&parcel->samples);
    writer->waiting_estimates -= parcel->estimate_count;
    writer->counts.waiting -= parcel->samples.samples.count;
    writer->counts.written += parcel->samples.samples.count;
    recycle(writer, &parcel->samples);
    begin_disk_work(writer);
    parcel_destroy(parcel);
    end_disk_work(writer);
    return OK;
}

static Status write_parcels(StoreWriter *writer, Error *error) {
    size_t count = 0;
    for (const Parcel *parcel = writer->parcels; parcel; parcel = parcel->next)
        count++;
    for (size_t i = 0; i < count; i++)
        TRY(write_oldest_parcel(writer, error));
    return OK;
}

static Status run_job(Store *store, Job *job) {
    if (!job->work)
        return OK;
    TRY(store_begin(store, &job->error));
    return store_end(store, job->work(job->context, store, &job->error), &job->error);
}

static void run_jobs(StoreWriter *writer) {
    while (writer->jobs && writer->jobs->turn <= writer->turn) {
        Job *job = writer->jobs;
        writer->jobs = job->next;
        if (writer->failing) {
            job->status = fail(&job->error, "%s", writer->failure.message);
        } else {
            begin_disk_work(writer);
            job->status = run_job(writer->store, job);
            end_disk_work(writer);
        }
        writer_answer(writer, job);
    }
}

static void take_turn(StoreWriter *writer) {
    writer->turn++;
    writer->due = NEVER;
    /* Behind a failing disk the open parcel keeps filling, so that small ones do not pile up. */
    Error error;
    Status status = write_parcels(writer, &error);
    if (status == OK) {
        writer_seal(writer);
        status = write_parcels(writer, &error);
    }
    if (writer->failing != (status != OK))
        eventfd_write(writer->descriptor, 1);
    writer->failing = status != OK;
    if (writer->failing) {
        writer->failure = error;
        writer->due = MIN(writer->due, boot_clock_now() + RETRY_AFTER);
    } else {
        writer->turn_written = writer->turn;
    }
    writer->turn_ended = writer->turn;
    pthread_cond_broadcast(&writer->progressed);
    run_jobs(writer);
}

/* Returns whether there may be more to do. */
static bool apply_retention(StoreWriter *writer) {
    if (!writer->roster || writer->failing)
        return false;
    bool worked = false;
    Error error;
    begin_disk_work(writer);
    const Status status = retention_step(writer->store, &writer->roster->retention, &worked, &error);
    end_disk_work(writer);
    writer->retention_failing = status != OK;
    if (status != OK)
        writer->failure = error;
    return worked && status == OK;
}

void *writer_thread(void *context) {
    StoreWriter *writer = context;
    pthread_mutex_lock(&writer->lock);
    for (bool backlog = false; !writer->stopping;) {
        const Duration until_due = writer->due - boot_clock_now();
        if (until_due <= 0)
            take_turn(writer);
        if (until_due <= 0 || backlog)
            backlog = apply_retention(writer);
        else
            writer_wait(writer, &writer->wake, until_due);
    }
    take_turn(writer);
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}
