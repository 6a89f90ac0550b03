#include "daemon/store/writer.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "daemon/store/state_dir.h"
#include "daemon/store/writer_state.h"

/* With the commit itself, a crash then costs under 30 s. */
#define COMMIT_WITHIN (25 * SECOND)

enum {
    PARCEL_BYTES = 4 << 20,
    QUEUE_BYTES = 4 * PARCEL_BYTES,
    PARCEL_ESTIMATES = 1 << 15,
    QUEUE_ESTIMATES = 16 * PARCEL_ESTIMATES,
};

static void free_writer(StoreWriter *writer) {
    while (writer->parcels) {
        Parcel *unwritten = writer->parcels;
        writer->parcels = unwritten->next;
        parcel_destroy(unwritten);
    }
    parcel_destroy(writer->open);
    sample_rows_free(&writer->spare);
    roster_destroy(writer->roster);
    store_close(writer->store);
    auto_close(&writer->descriptor);
    auto_close(&writer->directory_lock);
    pthread_cond_destroy(&writer->wake);
    pthread_cond_destroy(&writer->progressed);
    pthread_mutex_destroy(&writer->lock);
    free(writer->state_dir);
    free(writer);
}

static void *write_patiently(void *writer) {
    thread_set_pace(PACE_PATIENT);
    return writer_thread(writer);
}

static Status launch(StoreWriter *writer, Error *error) {
    TRY(state_dir_make(writer->state_dir, error));
    TRY(state_dir_lock(writer->state_dir, &writer->directory_lock, error));
    TRY(store_open(writer->state_dir, STORE_OWN, &writer->store, error));
    writer->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (writer->descriptor < 0)
        return fail(error, "cannot start the store's thread: %m");
    writer->thread = thread_start("store", write_patiently, writer);
    return OK;
}

Status store_writer_create(const char *state_dir, TroubleSink *troubled, void *context, StoreWriter **writer,
                           Error *error) {
    StoreWriter *made = NEW(StoreWriter, 1);
    *made = (StoreWriter){.directory_lock = -1,
                          .descriptor = -1,
                          .state_dir = text_copy(state_dir),
                          .troubled = troubled,
                          .context = context,
                          .due = NEVER,
                          .busy_since = NEVER};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&made->wake, &monotonic);
    pthread_cond_init(&made->progressed, &monotonic);
    pthread_mutex_init(&made->lock, NULL);
    const Status status = launch(made, error);
    if (status == OK)
        *writer = made;
    else
        free_writer(made);
    return status;
}

static void call_back(Job *job) {
    while (job) {
        AUTO_FREE Job *answered = job;
        job = job->next;
        answered->done(answered->context, answered->status, &answered->error);
    }
}

void store_writer_destroy(StoreWriter *writer) {
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_signal(&writer->wake);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    /* A callback may hand over more, such as what the engine makes of a confirmed lab result. */
    while (writer->answered) {
        call_back(TAKE(writer->answered));
        writer_thread(writer);
    }
    free_writer(writer);
}

int store_writer_descriptor(const StoreWriter *writer) {
    return writer->descriptor;
}

static bool is_stalled(const StoreWriter *writer, Error *cause) {
    const Duration busy = boot_clock_now() - writer->busy_since;
    if (busy > STALL_PATIENCE)
        fail(cause, "writing to %s/" STORE_FILE " has stalled for %s", writer->state_dir, duration_text(busy).text);
    return busy > STALL_PATIENCE;
}

static void fail_waiting_jobs(StoreWriter *writer, const Error *cause) {
    while (writer->jobs) {
        Job *job = writer->jobs;
        writer->jobs = job->next;
        job->status = fail(&job->error, "%s", cause->message);
        writer_answer(writer, job);
    }
}

static bool queue_is_full(const StoreWriter *writer) {
    return writer->waiting_bytes >= QUEUE_BYTES || writer->waiting_estimates >= QUEUE_ESTIMATES;
}

static bool find_trouble(StoreWriter *writer, Error *cause) {
    if (is_stalled(writer, cause)) {
        fail_waiting_jobs(writer, cause);
        return true;
    }
    if (writer->failing || writer->retention_failing) {
        *cause = writer->failure;
        return true;
    }
    if (queue_is_full(writer)) {
        fail(cause, "the disk under %s is too slow: samples are being dropped", writer->state_dir);
        return true;
    }
    return writer->trouble_told && writer->parcels;
}

void store_writer_dispatch(StoreWriter *writer) {
    eventfd_t ignored;
    Error cause;
    pthread_mutex_lock(&writer->lock);
    const bool trouble = find_trouble(writer, &cause);
    Job *answered = TAKE(writer->answered);
    eventfd_read(writer->descriptor, &ignored);
    pthread_mutex_unlock(&writer->lock);
    if (trouble != writer->trouble_told) {
        writer->trouble_told = trouble;
        writer->troubled(writer->context, trouble ? cause.message : NULL);
    }
    call_back(answered);
}

static void commit_within(StoreWriter *writer, Duration patience) {
    /* Whatever is due at all is due sooner than this, which saves a look at the clock. */
    if (patience == COMMIT_WITHIN && writer->due != NEVER)
        return;
    writer->due = MIN(writer->due, boot_clock_now() + patience);
    pthread_cond_signal(&writer->wake);
}

static Parcel *lock_parcel(StoreWriter *writer) {
    pthread_mutex_lock(&writer->lock);
    if (!writer->open) {
        writer->open = parcel_create(writer->monitor_count);
        writer->open->samples = writer->spare;
        writer->spare = (SampleRows){0};
    }
    return writer->open;
}

static void unlock_parcel(StoreWriter *writer, Duration patience) {
    if (sample_rows_bytes(&writer->open->samples) >= PARCEL_BYTES || writer->open->estimate_count >= PARCEL_ESTIMATES) {
        writer_seal(writer);
        patience = 0;
    }
    commit_within(writer, patience);
    pthread_mutex_unlock(&writer->lock);
}

void store_writer_start(StoreWriter *writer, Time now, const Config *config, const char *config_text) {
    Parcel *parcel = parcel_create(config->monitors.count);
    parcel->roster = roster_create(config);
    parcel_add_start(parcel, now, config->path, config_text);
    writer->monitor_count = config->monitors.count;
    pthread_mutex_lock(&writer->lock);
    writer_seal(writer);
    writer->open = parcel;
    unlock_parcel(writer, 0);
}

void store_writer_samples(StoreWriter *writer, const SampleBatch *batch) {
    SampleRows *samples = &lock_parcel(writer)->samples;
    if (writer->waiting_bytes < QUEUE_BYTES) {
        const size_t before = sample_rows_bytes(samples);
        sample_rows_add(samples, batch);
        writer->waiting_bytes += sample_rows_bytes(samples) - before;
        writer->counts.waiting += batch->count;
    } else {
        writer->counts.dropped += batch->count;
    }
    unlock_parcel(writer, COMMIT_WITHIN);
}

void store_writer_estimate(StoreWriter *writer, size_t monitor, const Estimate *estimate) {
    Parcel *parcel = lock_parcel(writer);
    if (writer->waiting_estimates < QUEUE_ESTIMATES) {
        estimate_rows_add(&parcel->estimates[monitor], estimate_to_row(estimate));
        parcel->estimate_count++;
        writer->waiting_estimates++;
    } else {
        writer->counts.dropped_estimates++;
    }
    unlock_parcel(writer, COMMIT_WITHIN);
}

void store_writer_alert(StoreWriter *writer, const AlertEvent *event) {
    parcel_add_alert(lock_parcel(writer), event);
    /* Just long enough for the state that the engine keeps with an alert to join it. */
    unlock_parcel(writer, 20 * MILLISECOND);
}

void store_writer_round(StoreWriter *writer, size_t monitor, const Round *round, ModelSet *set) {
    parcel_add_round(lock_parcel(writer), monitor, round, set);
    unlock_parcel(writer, 20 * MILLISECOND);
}

void store_writer_keep(StoreWriter *writer, const Record *record) {
    parcel_add_record(lock_parcel(writer), record);
    unlock_parcel(writer, COMMIT_WITHIN);
}

void store_writer_event(StoreWriter *writer, Time time, const json_t *event) {
    parcel_add_event(lock_parcel(writer), time, event);
    unlock_parcel(writer, COMMIT_WITHIN);
}

void store_writer_confirm(StoreWriter *writer, StoreWork *work, StoreDone *done, void *context) {
    Job *job = NEW(Job, 1);
    pthread_mutex_lock(&writer->lock);
    *job = (Job){.work = work, .done = done, .context = context, .turn = writer->turn + 1};
    jobs_append(&writer->jobs, job);
    commit_within(writer, 0);
    pthread_mutex_unlock(&writer->lock);
}

Status store_writer_run(StoreWriter *writer, StoreWork *work, void *context, void (*waiting)(void), Error *error) {
    pthread_mutex_lock(&writer->lock);
    Job job = {.work = work, .context = context, .turn = writer->turn + 1};
    jobs_append(&writer->jobs, &job);
    commit_within(writer, 0);
    while (!job.ended) {
        writer_wait(writer, &writer->progressed, SECOND);
        waiting();
    }
    pthread_mutex_unlock(&writer->lock);
    if (job.status != OK)
        *error = job.error;
    return job.status;
}

static Status await_turn(StoreWriter *writer, Error *error) {
    if (!writer->open && !writer->parcels)
        return OK;
    const uint64_t turn = writer->turn + 1;
    commit_within(writer, 0);
    while (writer->turn_ended < turn) {
        if (is_stalled(writer, error))
            return FAILED;
        writer_wait(writer, &writer->progressed, SECOND);
    }
    return writer->turn_written >= turn ? OK : fail(error, "%s", writer->failure.message);
}

Status store_writer_flush(StoreWriter *writer, Error *error) {
    pthread_mutex_lock(&writer->lock);
    const Status status = await_turn(writer, error);
    pthread_mutex_unlock(&writer->lock);
    return status;
}

WriterCounts store_writer_counts(StoreWriter *writer) {
    pthread_mutex_lock(&writer->lock);
    const WriterCounts counts = writer->counts;
    pthread_mutex_unlock(&writer->lock);
    return counts;
}
