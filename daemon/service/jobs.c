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
} Errand;

static Errand *errand_create(Jobs *jobs) {
    Errand *errand = NEW(Errand, 1);
    *errand = (Errand){.jobs = jobs, .generation = jobs->generation, .site = site_share(jobs->service->site)};
    return errand;
}

static void errand_destroy(Errand *errand) {
    frame_job_destroy(errand->frames);
    free(errand->damage);
    model_set_release(errand->outcome.set);
    site_release(errand->site);
    free(errand);
}
DEFINE_AUTO(Errand, errand_destroy)

static bool still_wanted(const Errand *errand) {
    return errand->generation == errand->jobs->generation;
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
    AUTO(Errand) errand = argument;
    Service *service = errand->jobs->service;
    if (still_wanted(errand) && errand->damage)
        engine_system(service->engine, service_stamp(service), "damage", errand->damage);
    if (still_wanted(errand))
        engine_frames(service->engine, service_stamp(service), TAKE(errand->frames));
}

static void read_frames(void *argument) {
    Errand *errand = argument;
    Service *service = errand->jobs->service;
    FrameJob *job = errand->frames;
    if (job->task.run) {
        job->task.run(job->task.data);
        mailbox_post(service->inbox, deliver_frames, errand);
        return;
    }
    /* Frames made without the samples that still wait for the disk would be kept with holes in them. */
    while (still_wanted(errand) && store_writer_flush(service->writer, &job->error) != OK)
        usleep(SECOND / 2);
    if (still_wanted(errand))
        fill_from_store(job, errand->site->config, &errand->damage);
    mailbox_post(service->inbox, deliver_frames, errand);
}

void jobs_fetch(Jobs *jobs, FrameJob *job) {
    if (!jobs->reader) {
        frame_job_destroy(job);
        return;
    }
    Errand *errand = errand_create(jobs);
    errand->frames = job;
    mailbox_post(jobs->reader, read_frames, errand);
}

static void deliver_outcome(void *argument) {
    AUTO(Errand) errand = argument;
    Jobs *jobs = errand->jobs;
    if (!still_wanted(errand))
        return;
    memmove(jobs->in_training.items, jobs->in_training.items + 1, --jobs->in_training.count * sizeof(size_t));
    const TrainingOutcome outcome = errand->outcome;
    errand->outcome.set = NULL;
    engine_trained(jobs->service->engine, service_stamp(jobs->service), errand->monitor, outcome);
}

static void train(void *argument) {
    Errand *errand = argument;
    Jobs *jobs = errand->jobs;
    eventfd_t earlier_cancels;
    eventfd_read(jobs->cancel, &earlier_cancels);
    if (still_wanted(errand))
        errand->outcome = trainer_run(errand->training, &errand->site->config->trainer, jobs->cancel);
    training_job_destroy(TAKE(errand->training));
    if (errand->outcome.set)
        model_set_prepare(errand->outcome.set);
    mailbox_post(jobs->service->inbox, deliver_outcome, errand);
}

void jobs_train(Jobs *jobs, TrainingJob *job) {
    if (!jobs->trainer) {
        training_job_destroy(job);
        return;
    }
    Errand *errand = errand_create(jobs);
    errand->training = job;
    errand->monitor = job->monitor;
    PUSH(jobs->in_training, job->monitor);
    mailbox_post(jobs->trainer, train, errand);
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
