#include "daemon/service/jobs.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "daemon/service/trainer.h"
#include "daemon/store/samples.h"

struct Jobs {
    Service *service;
    Mailbox *reader, *trainer;
    atomic_uint generation; /* rises when the jobs that are out are dropped */
    int cancel;
    ARRAY(size_t) in_training; /* monitors, the running one first */
};

typedef struct {
    Jobs *jobs;
    unsigned generation;
    Site *site;
    FrameJob *frames;
    char *damage; /* that reading them met */
    TrainingJob *training;
    size_t monitor;
    TrainingOutcome outcome;
} PendingJob;

static PendingJob *pending_create(Jobs *jobs) {
    PendingJob *pending = NEW(PendingJob, 1);
    *pending = (PendingJob){.jobs = jobs, .generation = jobs->generation, .site = site_share(jobs->service->site)};
    return pending;
}

static void pending_destroy(PendingJob *pending) {
    frame_job_destroy(pending->frames);
    free(pending->damage);
    model_set_release(pending->outcome.set);
    site_release(pending->site);
    free(pending);
}
DEFINE_AUTO(PendingJob, pending_destroy)

static bool still_wanted(const PendingJob *pending) {
    return pending->generation == pending->jobs->generation;
}

static void fill_from_store(FrameJob *job, const Config *config, char **damage) {
    AUTO(Store) store = NULL;
    job->status = store_open(config->state_dir, STORE_READ, &store, &job->error);
    if (job->status != OK)
        return;
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    frame_job_fill(job, config, &archive);
    *damage = store_archive_damage(stored);
}

static void deliver_frames(void *argument) {
    AUTO(PendingJob) pending = argument;
    Service *service = pending->jobs->service;
    if (still_wanted(pending) && pending->damage)
        engine_system(service->engine, service_stamp(service), "damage", pending->damage);
    if (still_wanted(pending))
        engine_frames(service->engine, service_stamp(service), TAKE(pending->frames));
}

static void read_frames(void *argument) {
    PendingJob *pending = argument;
    Service *service = pending->jobs->service;
    FrameJob *job = pending->frames;
    if (job->task.run) {
        job->task.run(job->task.data);
        mailbox_post(service->inbox, deliver_frames, pending);
        return;
    }
    /* Frames made without the samples that still wait for the disk would be kept with holes in them. */
    while (still_wanted(pending) && store_writer_flush(service->writer, &job->error) != OK)
        usleep(SECOND / 2);
    if (still_wanted(pending))
        fill_from_store(job, pending->site->config, &pending->damage);
    mailbox_post(service->inbox, deliver_frames, pending);
}

void jobs_fetch(Jobs *jobs, FrameJob *job) {
    if (!jobs->reader) {
        frame_job_destroy(job);
        return;
    }
    PendingJob *pending = pending_create(jobs);
    pending->frames = job;
    mailbox_post(jobs->reader, read_frames, pending);
}

static void deliver_outcome(void *argument) {
    AUTO(PendingJob) pending = argument;
    Jobs *jobs = pending->jobs;
    if (!still_wanted(pending))
        return;
    memmove(jobs->in_training.items, jobs->in_training.items + 1, --jobs->in_training.count * sizeof(size_t));
    const TrainingOutcome outcome = pending->outcome;
    pending->outcome.set = NULL;
    engine_trained(jobs->service->engine, service_stamp(jobs->service), pending->monitor, outcome);
}

static void train(void *argument) {
    PendingJob *pending = argument;
    Jobs *jobs = pending->jobs;
    eventfd_t earlier_cancels;
    eventfd_read(jobs->cancel, &earlier_cancels);
    if (still_wanted(pending))
        pending->outcome = trainer_run(pending->training, &pending->site->config->trainer, jobs->cancel);
    training_job_destroy(TAKE(pending->training));
    if (pending->outcome.set)
        model_set_prepare(pending->outcome.set);
    mailbox_post(jobs->service->inbox, deliver_outcome, pending);
}

void jobs_train(Jobs *jobs, TrainingJob *job) {
    if (!jobs->trainer) {
        training_job_destroy(job);
        return;
    }
    PendingJob *pending = pending_create(jobs);
    pending->training = job;
    pending->monitor = job->monitor;
    PUSH(jobs->in_training, job->monitor);
    mailbox_post(jobs->trainer, train, pending);
}

const char *jobs_training(const Jobs *jobs) {
    const Config *config = jobs->service->site->config;
    return jobs->in_training.count ? config->monitors.items[jobs->in_training.items[0]].name : NULL;
}

Jobs *jobs_create(Service *service) {
    Jobs *jobs = NEW(Jobs, 1);
    jobs->service = service;
    jobs->cancel = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    jobs->reader = mailbox_with_thread("reader", PACE_PATIENT);
    jobs->trainer = mailbox_with_thread("trainer", PACE_PATIENT);
    return jobs;
}

void jobs_drop(Jobs *jobs) {
    jobs->generation++;
    jobs->in_training.count = 0;
    eventfd_write(jobs->cancel, 1);
}

void jobs_stop(Jobs *jobs) {
    jobs_drop(jobs);
    mailbox_destroy(TAKE(jobs->trainer));
    mailbox_destroy(TAKE(jobs->reader));
}

void jobs_destroy(Jobs *jobs) {
    if (!jobs)
        return;
    close(jobs->cancel);
    free(jobs->in_training.items);
    free(jobs);
}
