#include "daemon/engine/playback/playback.h"

#include <malloc.h>
#include <math.h>

#include "daemon/engine/lab/doubt.h"
#include "daemon/engine/playback/record_shelf.h"
#include "daemon/engine/playback/sample_log.h"
#include "daemon/engine/signals/dependencies.h"

enum { REMEMBERED_JOBS = 4 };

typedef struct {
    FrameJob *frames; /* one of the two */
    TrainingJob *training;
} Job;

typedef struct {
    char *monitor;
    ModelSet *set;
    int model;
} Activated;

struct Playback {
    const Config *config;
    PlaybackOptions options;
    Engine *engine;
    Time now;
    Duration phase;
    SampleLog *log; /* NULL when the options bring an archive */
    Archive archive;
    RecordShelf records;
    LabResults results; /* the id is the place in it, from 1 */
    PastModels *models; /* for each monitor; owns only the preloaded sets */
    ARRAY(Activated) activated;
    ARRAY(Job) jobs;
    FrameJob *filled[REMEMBERED_JOBS]; /* copies of the latest, since the last samples came */
    size_t next_filled;
};

static void on_estimate(void *context, size_t monitor, const Estimate *estimate) {
    const PlaybackOptions *options = &((Playback *)context)->options;
    if (options->estimated)
        options->estimated(options->context, monitor, estimate);
}

static void on_alert(void *context, const AlertEvent *event) {
    const PlaybackOptions *options = &((Playback *)context)->options;
    if (options->alerted)
        options->alerted(options->context, event);
}

static Activated *activated_for(Playback *playback, size_t monitor) {
    const char *name = playback->config->monitors.items[monitor].name;
    for (size_t i = 0; i < playback->activated.count; i++)
        if (text_equal(playback->activated.items[i].monitor, name))
            return &playback->activated.items[i];
    PUSH(playback->activated, (Activated){.monitor = text_copy(name)});
    return &playback->activated.items[playback->activated.count - 1];
}

static void on_round(void *context, size_t monitor, const Round *round, ModelSet *set) {
    Playback *playback = context;
    if (round->model) {
        Activated *activated = activated_for(playback, monitor);
        model_set_release(activated->set);
        activated->set = model_set_share(set);
        activated->model = round->model;
    }
    if (playback->options.reviewed)
        playback->options.reviewed(playback->options.context, monitor, round, set);
}

static void on_record(void *context, const Record *record) {
    Playback *playback = context;
    if (!playback->options.one_config)
        record_shelf_keep(&playback->records, record);
    if (playback->options.kept)
        playback->options.kept(playback->options.context, record);
}

static void on_fetch(void *context, FrameJob *job) {
    PUSH(((Playback *)context)->jobs, (Job){.frames = job});
}

static void on_train(void *context, TrainingJob *job) {
    PUSH(((Playback *)context)->jobs, (Job){.training = job});
}

static void recall(void *context, const char *owner, RecordVisitor *visit, void *visit_context) {
    record_shelf_recall(&((Playback *)context)->records, owner, visit, visit_context);
}

static void forget_filled(Playback *playback) {
    for (size_t i = 0; i < REMEMBERED_JOBS; i++)
        frame_job_destroy(TAKE(playback->filled[i]));
}

/* A board's properties ask for the same frames one after another. Those of a longer job differ by rounding from what
 * the service would have read, so they are not taken where it may be repeated. */
static void fill(Playback *playback, FrameJob *job) {
    for (size_t i = 0; i < REMEMBERED_JOBS; i++)
        if (playback->filled[i] && (playback->options.one_config || playback->filled[i]->count == job->count) &&
            frame_job_fill_from(job, playback->filled[i], playback->config))
            return;
    frame_job_fill(job, playback->config, &playback->archive);
    FrameJob **slot = &playback->filled[playback->next_filled++ % REMEMBERED_JOBS];
    frame_job_destroy(*slot);
    *slot = frame_job_copy(job, playback->config);
}

static void run_jobs(Playback *playback) {
    /* Answering one job may add another. */
    for (size_t i = 0; i < playback->jobs.count; i++) {
        const Job job = playback->jobs.items[i];
        if (job.frames) {
            fill(playback, job.frames);
            engine_frames(playback->engine, playback->now, job.frames);
        } else {
            malloc_trim(0); /* a training is the peak, and its large arrays cannot use the heap's holes */
            const TrainingOutcome outcome = training_run(job.training);
            const size_t monitor = job.training->monitor;
            training_job_destroy(job.training);
            if (outcome.set)
                model_set_prepare(outcome.set);
            engine_trained(playback->engine, playback->now, monitor, outcome);
        }
    }
    playback->jobs.count = 0;
}

static void start_engine(Playback *playback, Time now) {
    LabResults standing = {0};
    for (size_t i = 0; i < playback->results.count; i++) {
        const LabResult *result = &playback->results.items[i];
        if (result->monitor < playback->config->monitors.count && result->standing <= LAB_HELD)
            PUSH(standing, *result);
    }
    for (size_t i = 0; i < playback->config->monitors.count; i++) {
        const Activated *activated = activated_for(playback, i);
        playback->models[i].stored = activated->set;
        playback->models[i].model = activated->model;
    }
    const EngineOutputs outputs = {playback, on_estimate, on_alert, on_round, on_record, NULL, on_fetch, on_train};
    const EnginePast past = {playback,
                             recall,
                             &standing,
                             playback->models,
                             playback->archive,
                             playback->phase,
                             playback->options.changes,
                             playback->options.replayed};
    playback->now = now;
    playback->engine = engine_create(playback->config, &outputs, &past, now);
    free(standing.items);
    run_jobs(playback);
}

static void stop_engine(Playback *playback) {
    engine_destroy(TAKE(playback->engine));
    forget_filled(playback);
    for (size_t i = 0; i < playback->jobs.count; i++) {
        frame_job_destroy(playback->jobs.items[i].frames);
        training_job_destroy(playback->jobs.items[i].training);
    }
    playback->jobs.count = 0;
    for (size_t i = 0; playback->models && i < playback->config->monitors.count; i++)
        model_set_release(playback->models[i].preloaded);
    free(TAKE(playback->models));
}

static Status use_config(Playback *playback, const Config *config, Error *error) {
    playback->config = config;
    playback->models = NEW(PastModels, config->monitors.count);
    for (size_t i = 0; i < config->monitors.count; i++)
        TRY(model_set_preload(config, i, &playback->models[i].preloaded, error));
    return OK;
}

Status playback_create(const Config *config, const PlaybackOptions *options, Playback **playback, Error *error) {
    AUTO(Playback) created = NEW(Playback, 1);
    created->options = *options;
    if (options->results)
        created->results = (LabResults){.items = options->results->items, .capacity = options->results->count};
    if (!options->archive)
        created->log = sample_log_create(options->remember ? options->remember : NEVER,
                                         options->one_config ? tags_of_monitors(config) : NULL);
    created->archive = options->archive ? *options->archive : sample_log_archive(created->log);
    TRY(use_config(created, config, error));
    *playback = TAKE(created);
    return OK;
}

void playback_destroy(Playback *playback) {
    if (!playback)
        return;
    stop_engine(playback);
    for (size_t i = 0; i < playback->activated.count; i++) {
        free(playback->activated.items[i].monitor);
        model_set_release(playback->activated.items[i].set);
    }
    free(playback->activated.items);
    free(playback->jobs.items);
    if (!playback->options.results)
        free(playback->results.items);
    record_shelf_clear(&playback->records);
    sample_log_destroy(playback->log);
    free(playback);
}

Status playback_crash(Playback *playback, const Config *config, Time now, Error *error) {
    stop_engine(playback);
    TRY(use_config(playback, config, error));
    start_engine(playback, now);
    return OK;
}

Status playback_restart(Playback *playback, const Config *config, Time now, Error *error) {
    if (playback->engine)
        engine_save(playback->engine);
    return playback_crash(playback, config, now, error);
}

/* Runs the ticks before `now` one at a time, with the jobs that each asks for. False while it is still history. */
static bool reach(Playback *playback, Time now) {
    if (!playback->engine && playback->options.start && now < playback->options.start)
        return false;
    if (!playback->engine)
        start_engine(playback, playback->options.start ? playback->options.start : now);
    for (Time tick; (tick = engine_next_tick(playback->engine)) < now;) {
        const bool idle = playback->now < tick && engine_lacks_data(playback->engine);
        playback->now = idle ? now - 1 : MAX(playback->now, tick);
        engine_advance(playback->engine, playback->now);
        run_jobs(playback);
    }
    playback->now = MAX(playback->now, now);
    return true;
}

void playback_meet_row(Playback *playback, const SampleBatch *row) {
    if (playback->engine)
        return;
    const Duration offset = row->spacing ? row->time - time_floor(row->time, row->spacing) : 0;
    playback->phase = playback->options.follow_rows ? row->time : offset;
}

void playback_samples(Playback *playback, const SampleBatch *batch) {
    const bool running = reach(playback, batch->time);
    forget_filled(playback);
    if (playback->log)
        sample_log_add(playback->log, batch);
    if (running)
        engine_samples(playback->engine, batch);
}

void playback_advance(Playback *playback, Time now) {
    if (!reach(playback, now))
        return;
    engine_advance(playback->engine, now);
    run_jobs(playback);
}

Status playback_request(Playback *playback, Time now, const json_t *request, json_t **reply, Error *error) {
    if (!reach(playback, now))
        return refuse(error, "the playback has not started yet");
    const Status status = engine_request(playback->engine, now, request, reply, error);
    run_jobs(playback);
    return status;
}

static void announce(Playback *playback, const LabResult *result) {
    if (!playback->engine)
        return;
    engine_lab(playback->engine, playback->now, result);
    run_jobs(playback);
}

void playback_lab_standing(Playback *playback, Time now, int64_t id, LabStanding standing) {
    reach(playback, now);
    playback->results.items[id - 1].standing = standing;
    announce(playback, &playback->results.items[id - 1]);
}

static bool is_doubtful(const Playback *playback, const LabResult *result) {
    double earlier[MOST_WITNESSES];
    size_t count = 0;
    for (size_t i = playback->results.count; i-- > 0 && count < MOST_WITNESSES;)
        if (playback->results.items[i].monitor == result->monitor &&
            playback->results.items[i].standing == LAB_ACCEPTED)
            earlier[count++] = playback->results.items[i].value;
    AUTO_FREE char *doubt = lab_doubt(&playback->config->monitors.items[result->monitor], result, earlier, count);
    return doubt != NULL;
}

LabResult playback_lab(Playback *playback, LabResult result) {
    reach(playback, result.reported);
    if (!result.id && result.standing == LAB_ACCEPTED && is_doubtful(playback, &result))
        result.standing = LAB_HELD;
    if (result.replaces)
        playback_lab_standing(playback, result.reported, result.replaces, LAB_CORRECTED);
    result.id = (int64_t)playback->results.count + 1;
    PUSH(playback->results, result);
    announce(playback, &result);
    return result;
}

Holds playback_finish(Playback *playback) {
    const Holds holds = playback->engine ? engine_take_holds(playback->engine) : (Holds){0};
    stop_engine(playback);
    return holds;
}

Engine *playback_engine(Playback *playback) {
    return playback->engine;
}

ModelSet *playback_models(Playback *playback, size_t monitor) {
    return activated_for(playback, monitor)->set;
}

const Archive *playback_archive(const Playback *playback) {
    return &playback->archive;
}
