#include "daemon/service/service.h"

#include <malloc.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "daemon/service/jobs.h"
#include "daemon/service/links.h"
#include "daemon/store/notes.h"
#include "daemon/store/past.h"

Time service_stamp(Service *service) {
    return live_clock_stamp(&service->clock, live_clock_now(&service->clock));
}

void service_advance(Service *service, Time now) {
    service->clock.last = MAX(service->clock.last, now);
    engine_advance(service->engine, service->clock.last);
}

static void on_estimate(void *context, size_t monitor, const Estimate *estimate) {
    store_writer_estimate(((Service *)context)->writer, monitor, estimate);
}

static void on_alert(void *context, const AlertEvent *event) {
    Service *service = context;
    journal_alert(service->journal, event);
    store_writer_alert(service->writer, event);
    service->summary_stale = true;
}

static void on_round(void *context, size_t monitor, const Round *round, ModelSet *set) {
    Service *service = context;
    journal_round(service->journal, service->site->config->monitors.items[monitor].name, round);
    store_writer_round(service->writer, monitor, round, set);
}

static void on_record(void *context, const Record *record) {
    store_writer_keep(((Service *)context)->writer, record);
}

static void on_event(void *context, Time time, json_t *event) {
    store_writer_event(((Service *)context)->writer, time, event);
}

static void on_frame_job(void *context, FrameJob *job) {
    jobs_fetch(((Service *)context)->jobs, job);
}

static void on_training_job(void *context, TrainingJob *job) {
    jobs_train(((Service *)context)->jobs, job);
}

static void on_store_trouble(void *context, const char *trouble) {
    Service *service = context;
    free(service->store_trouble);
    service->store_trouble = text_copy(trouble);
    if (service->engine)
        engine_system(service->engine, service_stamp(service), "store", trouble);
}

static void feed_watchdog(void) {
    sd_notify(0, "WATCHDOG=1");
}

Status service_run_on_store(Service *service, StoreWork *work, void *context, Error *error) {
    /* This fails in good time on a disk that stalls, which the work itself would wait for. */
    TRY(store_writer_flush(service->writer, error));
    return store_writer_run(service->writer, work, context, feed_watchdog, error);
}

typedef struct {
    const Config *config;
    Time now;
    ConfigEffects *effects;
    char *questions, *loss, *doubt;
} ConfigUptake;

static void uptake_free(ConfigUptake *uptake) {
    free(uptake->questions);
    free(uptake->loss);
    free(uptake->doubt);
}

static char *questions_text(const json_t *questions) {
    const json_t *newest = json_array_get(questions, 0);
    if (!newest)
        return NULL;
    const size_t more = json_array_size(questions) - 1;
    AUTO_FREE char *others = more ? text_format(", and %zu more changed", more) : text_copy("");
    return text_format("%s %s%s. No estimate rests on that until `millwatch settle` has its answer",
                       json_get_text(newest, "subject"), json_get_text(newest, "change"), others);
}

static Status take_up_config(void *context, Store *store, Error *error) {
    ConfigUptake *uptake = context;
    AUTO(json_t) questions = NULL;
    AUTO_FREE char *loss = NULL;
    TRY(store_follow_config(store, uptake->config, FOLLOW_WHOLE, uptake->now, uptake->effects, error));
    TRY(store_questions(store, &questions, error));
    TRY(store_open_note(store, NOTE_LOSS, &loss, error));
    uptake->questions = questions_text(questions);
    AUTO_FREE char *doubt = NULL;
    TRY(store_open_note(store, NOTE_DOUBT, &doubt, error));
    uptake->doubt = doubt ? text_format("%s. `millwatch settle --clock` accepts that", doubt) : NULL;
    if (loss)
        uptake->loss = text_format("%s. Check the disk, enter again what is missing or restore a backup, and then run "
                                   "`millwatch settle --loss`",
                                   loss);
    return OK;
}

/* These may date from before the start, so each is raised or cleared. */
static void report_troubles(Service *service, const ConfigUptake *uptake, Time now) {
    const char *const troubles[][2] = {{"store", service->store_trouble},
                                       {"clock", service->clock_trouble},
                                       {"definitions", uptake->questions},
                                       {"loss", uptake->loss},
                                       {"times", uptake->doubt}};
    for (size_t i = 0; i < COUNT_OF(troubles); i++)
        engine_system(service->engine, live_clock_stamp(&service->clock, now), troubles[i][0], troubles[i][1]);
}

static Status replace_engine(Service *service, Site *site, ConfigEffects *effects, Error *error) {
    /* Polls go on meanwhile, and keep their own times, as these are later. */
    const Time now = live_clock_stamp(&service->clock, service->clock.last);
    __attribute__((cleanup(uptake_free))) ConfigUptake uptake = {site->config, now, effects, NULL, NULL, NULL};
    AUTO(Store) store = NULL;
    AUTO(StoredPast) past = NULL;
    TRY(service_run_on_store(service, take_up_config, &uptake, error));
    TRY(store_open(service->state_dir, STORE_READ, &store, error));
    TRY(store_past_load(store, site->config, &past, error));
    if (service->site && !text_equal(site->config->timezone, service->site->config->timezone))
        TRY(zone_use(site->config->timezone, error));
    jobs_drop(service->jobs);
    engine_destroy(TAKE(service->engine));
    AUTO(Site) old = service->site;
    service->site = site_share(site);
    store_writer_start(service->writer, now, site->config, site->text);
    free(TAKE(site->text));
    service->engine = engine_create(site->config, &service->outputs, store_past(past), now);
    if (site != old)
        links_follow_config(service->links, old ? old->config : NULL);
    report_troubles(service, &uptake, now);
    AUTO_FREE char *damage = store_past_damage(past);
    if (damage)
        engine_system(service->engine, live_clock_stamp(&service->clock, now), "damage", damage);
    return OK;
}

static Status start_afresh(Service *service, Site *site, ConfigEffects *effects, Error *error) {
    AUTO(json_t) refresh = json_pack("{ss}", "command", "refresh");
    AUTO(json_t) reply = NULL;
    TRY(replace_engine(service, site, effects, error));
    for (size_t i = 0; i < effects->sentences.count; i++)
        journal_note(service->journal, LOG_NOTICE, "%s", effects->sentences.items[i]);
    service->summary_stale = true;
    malloc_trim(0);
    if (!effects->rereads)
        return OK;
    return engine_request(service->engine, live_clock_stamp(&service->clock, service->clock.last), refresh, &reply,
                          error);
}

Status service_restart(Service *service, Site *site, ConfigEffects *effects, Error *error) {
    engine_save(service->engine);
    return start_afresh(service, site, effects, error);
}

void service_resume(Service *service) {
    AUTO_EFFECTS effects = {.rereads = true};
    Error error;
    if (start_afresh(service, service->site, &effects, &error) == OK)
        return;
    fprintf(stderr, "millwatchd: cannot go on after the clock was set: %s\n", error.message);
    _exit(FAILED);
}

Status service_create(Site *site, Journal *journal, Service **service, Error *error) {
    AUTO(Service) made = NEW(Service, 1);
    made->config_path = text_copy(site->config->path);
    made->state_dir = text_copy(site->config->state_dir);
    made->inbox = mailbox_create();
    made->journal = journal;
    pthread_mutex_init(&made->changing, NULL);
    made->outputs = (EngineOutputs){.context = made,
                                    .estimated = on_estimate,
                                    .alerted = on_alert,
                                    .reviewed = on_round,
                                    .keep = on_record,
                                    .logged = on_event,
                                    .fetch = on_frame_job,
                                    .train = on_training_job};
    made->links = links_create(made);
    made->jobs = jobs_create(made);
    TRY(store_writer_create(made->state_dir, on_store_trouble, made, &made->writer, error));
    TRY(service_start_clock(made, error));
    AUTO_EFFECTS effects = {0};
    TRY(start_afresh(made, site, &effects, error));
    service_follow_wall_clock(made);
    *service = TAKE(made);
    return OK;
}

Status service_stop(Service *service, Error *error) {
    links_stop(service->links);
    mailbox_work(service->inbox);
    engine_save(service->engine);
    return error_context(store_writer_flush(service->writer, error), error, "the latest data could not be stored");
}

void service_destroy(Service *service) {
    if (!service)
        return;
    links_stop(service->links);
    jobs_stop(service->jobs);
    mailbox_destroy(service->inbox);
    links_destroy(service->links);
    jobs_destroy(service->jobs);
    engine_destroy(TAKE(service->engine));
    store_writer_destroy(service->writer);
    site_release(service->site);
    free(service->store_trouble);
    free(service->clock_trouble);
    free(service->config_path);
    free(service->state_dir);
    free(service);
}

json_t *service_status(Service *service) {
    service_advance(service, live_clock_now(&service->clock));
    const WriterCounts counts = store_writer_counts(service->writer);
    const uint64_t dropped = counts.dropped + links_dropped_samples(service->links);
    json_t *status = engine_status(service->engine);
    json_object_set_new(status, "time", json_from_time(service->clock.last));
    json_object_set_new(status, "links", links_status(service->links));
    json_object_set_new(
        status, "service",
        json_pack("{ss si so so sI sI sI sI so so}", "version", MILLWATCH_VERSION, "pid", (int)getpid(), "started",
                  json_from_time(service->started), "config", json_from_text(service->config_path), "written_samples",
                  (json_int_t)counts.written, "waiting_samples", (json_int_t)counts.waiting, "dropped_samples",
                  (json_int_t)dropped, "dropped_estimates", (json_int_t)counts.dropped_estimates, "store_trouble",
                  json_from_text(service->store_trouble), "training", json_from_text(jobs_training(service->jobs))));
    return status;
}
