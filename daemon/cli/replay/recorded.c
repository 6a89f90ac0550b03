#include "daemon/cli/replay/recorded.h"

#include <math.h>

#include "daemon/engine/playback/record_shelf.h"
#include "daemon/store/estimates.h"
#include "daemon/store/lab.h"
#include "daemon/store/log.h"
#include "daemon/store/rounds.h"
#include "daemon/store/samples.h"

typedef struct {
    Time time;
    char *path, *text;
} RecordedStart;

typedef ARRAY(RecordedStart) RecordedStarts;

typedef struct {
    Time time;
    json_t *json;
} Event;

/* One run of the service, from a start or a reload to the next. */
typedef struct {
    Store *store;
    Outcome *outcome;
    PlaybackOptions listener;
    RecordShelf *records;
    const Config *config;
    Archive archive;
    Engine *engine;
    ARRAY(Event) events;
    size_t next_event;
    ARRAY(FrameJob *) frame_jobs;
    Status status; /* of the callbacks, which cannot return it */
    Error *error;
} Run;

static size_t reported_monitor(const Run *run, size_t monitor) {
    return config_find_monitor(run->outcome->config, run->config->monitors.items[monitor].name);
}

static void on_estimate(void *context, size_t monitor, const Estimate *estimate) {
    const Run *run = context;
    const size_t reported = reported_monitor(run, monitor);
    if (reported != NONE)
        run->listener.estimated(run->outcome, reported, estimate);
}

static void on_alert(void *context, const AlertEvent *event) {
    const Run *run = context;
    run->listener.alerted(run->outcome, event);
}

static void on_round(void *context, size_t monitor, const Round *round, ModelSet *set) {
    const Run *run = context;
    const size_t reported = reported_monitor(run, monitor);
    if (reported != NONE)
        run->listener.reviewed(run->outcome, reported, round, set);
}

static void on_record(void *context, const Record *record) {
    record_shelf_keep(((Run *)context)->records, record);
}

static void on_fetch(void *context, FrameJob *job) {
    PUSH(((Run *)context)->frame_jobs, job);
}

/* The store has what came of it. */
static void on_train(void *context, TrainingJob *job) {
    (void)context;
    training_job_destroy(job);
}

static void recall(void *context, const char *owner, RecordVisitor *visit, void *visit_context) {
    record_shelf_recall(((Run *)context)->records, owner, visit, visit_context);
}

static Status load_models(const Run *run, const char *monitor, Time start, PastModels *models, Error *error) {
    StoredRound before, after;
    TRY(store_round_in_use(run->store, monitor, start - 1, &before, error));
    TRY(store_round_in_use(run->store, monitor, start, &after, error));
    models->model = before.id ? before.round.model : 0;
    if (before.id)
        TRY(store_round_set(run->store, before.id, &models->stored, error));
    return after.id == before.id ? OK : store_round_set(run->store, after.id, &models->preloaded, error);
}

/* Leaves the results that the service knew at `start`, as they stood then. */
static Status load_results(const Run *run, Time start, int64_t last_id, LabResults *results, Error *error) {
    TRY(store_lab_list(run->store, run->config, (LabQuery){0}, results, error));
    size_t kept = 0;
    for (size_t i = 0; i < results->count; i++) {
        LabResult *result = &results->items[i];
        if (result->id > last_id || result->monitor == NONE)
            continue;
        LabChanges changes = {0};
        const Status status = store_lab_changes(run->store, result->id, &changes, error);
        for (size_t k = changes.count; k-- > 0 && changes.items[k].time > start;)
            result->standing = changes.items[k].before;
        free(changes.items);
        TRY(status);
        if (result->standing <= LAB_HELD)
            results->items[kept++] = *result;
    }
    results->count = kept;
    return OK;
}

static Status start_engine(Run *run, const Event *event, Error *error) {
    const size_t count = run->config->monitors.count;
    AUTO_FREE PastModels *models = NEW(PastModels, count);
    LabResults results = {0};
    Status status = load_results(run, event->time, json_get_integer(event->json, "last_result", 0), &results, error);
    for (size_t i = 0; status == OK && i < count; i++) {
        const json_t *standing = json_array_get(json_object_get(event->json, "monitors"), i);
        models[i].definition = (char *)json_get_text(standing, "definition");
        models[i].withheld = (char *)json_get_text(standing, "withheld");
        status = load_models(run, run->config->monitors.items[i].name, event->time, &models[i], error);
    }
    const EngineOutputs outputs = {run, on_estimate, on_alert, on_round, on_record, NULL, on_fetch, on_train};
    if (status == OK)
        run->engine =
            engine_create(run->config, &outputs,
                          &(EnginePast){run, recall, &results, models, run->archive, 0,
                                        changes_from_json(json_object_get(event->json, "changes")), .replayed = false},
                          event->time);
    for (size_t i = 0; i < count; i++) {
        model_set_release(models[i].stored);
        model_set_release(models[i].preloaded);
    }
    free(results.items);
    return status;
}

static void repeat_frames(Run *run, Time time, size_t monitor) {
    engine_advance(run->engine, time - 1);
    for (size_t i = 0; i < run->frame_jobs.count; i++) {
        FrameJob *job = run->frame_jobs.items[i];
        if (job->monitor != monitor)
            continue;
        memmove(run->frame_jobs.items + i, run->frame_jobs.items + i + 1, (--run->frame_jobs.count - i) * sizeof job);
        frame_job_fill(job, run->config, &run->archive);
        engine_frames(run->engine, time, job);
        return;
    }
}

static Status repeat_round(Run *run, Time time, size_t monitor, bool by_hand, Error *error) {
    StoredRounds rounds = {0};
    const Status status =
        store_rounds(run->store, run->config->monitors.items[monitor].name, time, time, &rounds, error);
    const StoredRound stored = rounds.count ? rounds.items[0] : (StoredRound){0};
    free(rounds.items);
    if (status != OK || !stored.id)
        return status;
    AUTO(ModelSet) set = NULL;
    TRY(store_round_set(run->store, stored.id, &set, error));
    /* As the service does: a prepared set is in use at once, and catches up with newer results by a job. */
    model_set_prepare(set);
    if (by_hand)
        return engine_activate(run->engine, time, monitor, set, stored.round.verdict, stored.round.reason, error);
    TrainingOutcome outcome = {stored.round, TAKE(set)};
    outcome.round.model = 0;
    if (outcome.set)
        outcome.round.verdict = VERDICT_INSTALLED;
    engine_trained(run->engine, time, monitor, outcome);
    return OK;
}

static Status repeat_lab(Run *run, const Event *event, Error *error) {
    LabResult result;
    TRY(store_lab_get(run->store, run->config, json_get_integer(event->json, "id", 0), &result, error));
    result.standing = (LabStanding)json_get_integer(event->json, "standing", LAB_ACCEPTED);
    if (result.monitor != NONE)
        engine_lab(run->engine, event->time, &result);
    return OK;
}

static void repeat_trouble(Run *run, const Event *event) {
    const char *trouble = json_get_text(event->json, "trouble"), *subject = json_get_text(event->json, "subject");
    if (subject)
        engine_system(run->engine, event->time, subject, trouble);
    for (size_t i = 0; i < run->config->links.count; i++)
        if (text_equal(run->config->links.items[i].name, json_get_text(event->json, "link")))
            engine_link(run->engine, event->time, i, (int)json_get_integer(event->json, "unit_id", -1), trouble);
}

static Status repeat_event(Run *run, const Event *event, Error *error) {
    const char *kind = json_get_text(event->json, "event"), *name = json_get_text(event->json, "monitor");
    const size_t monitor = name ? config_find_monitor(run->config, name) : NONE;
    AUTO(json_t) reply = NULL;
    Error refused_then_too;
    if (!run->engine)
        return text_equal(kind, "start") ? start_engine(run, event, error) : OK;
    if (text_equal(kind, "lab"))
        return repeat_lab(run, event, error);
    if (monitor != NONE && !text_equal(kind, "frames"))
        return repeat_round(run, event->time, monitor, text_equal(kind, "activated"), error);
    if (monitor != NONE)
        repeat_frames(run, event->time, monitor);
    else if (text_equal(kind, "request"))
        engine_request(run->engine, event->time, json_object_get(event->json, "request"), &reply, &refused_then_too);
    else
        repeat_trouble(run, event);
    return OK;
}

static void repeat_events_through(Run *run, Time time) {
    while (run->status == OK && run->next_event < run->events.count && run->events.items[run->next_event].time <= time)
        run->status = repeat_event(run, &run->events.items[run->next_event++], run->error);
}

static void repeat_batch(void *context, const SampleBatch *batch) {
    Run *run = context;
    repeat_events_through(run, batch->time);
    if (run->engine)
        engine_samples(run->engine, batch);
}

static void collect_event(void *context, Time time, json_t *event) {
    PUSH(((Run *)context)->events, (Event){time, json_incref(event)});
}

static Status run_last_ticks(Run *run, Time from, Time to, Error *error) {
    Time last = from;
    for (size_t i = 0; i < run->config->monitors.count; i++) {
        Estimate stored;
        TRY(store_estimate_at(run->store, run->config->monitors.items[i].name, to, to - from, &stored, error));
        last = MAX(last, stored.time);
    }
    engine_advance(run->engine, last);
    engine_save(run->engine);
    return OK;
}

static Status repeat_run(Run *run, Time from, Time to, Error *error) {
    TRY(store_events(run->store, from, to, collect_event, run, error));
    TRY(run->archive.read(run->archive.context, NULL, from, to, repeat_batch, run, error));
    repeat_events_through(run, to);
    TRY(run->status);
    return run->engine ? run_last_ticks(run, from, to, error) : OK;
}

static Status repeat_start(Run run, const RecordedStart *start, Time to, Error *error) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (config_parse(start->path, start->text, strlen(start->text), &config, &mistakes) != OK)
        return fail(error, "the config of %s no longer loads: %s", time_local(start->time).text, mistakes);
    AUTO(StoreArchive) archive = store_archive_as_of(run.store, config, start->time);
    run.config = config;
    run.archive = store_archive(archive);
    const Status status = repeat_run(&run, start->time, to, error);
    report_damage(archive);
    engine_destroy(run.engine);
    for (size_t i = 0; i < run.frame_jobs.count; i++)
        frame_job_destroy(run.frame_jobs.items[i]);
    for (size_t i = 0; i < run.events.count; i++)
        json_decref(run.events.items[i].json);
    free(run.frame_jobs.items);
    free(run.events.items);
    return status;
}

static void collect_start(void *starts, const Start *start) {
    PUSH(*(RecordedStarts *)starts,
         (RecordedStart){start->time, text_copy(start->config_path), text_copy(start->config_text)});
}

typedef struct {
    const MonitorOutcome *monitor;
    size_t next;
    Agreement *agreement;
} Comparison;

static bool same_number(float repeated, double stored) {
    return isnan(stored) ? isnan(repeated) : repeated == (float)stored;
}

static void compare_estimate(void *context, const Estimate *stored) {
    Comparison *comparison = context;
    const MonitorOutcome *monitor = comparison->monitor;
    while (comparison->next < monitor->said.count && monitor->said.items[comparison->next].time < stored->time)
        comparison->next++;
    const KeptEstimate *said = comparison->next < monitor->said.count ? &monitor->said.items[comparison->next] : NULL;
    comparison->agreement->compared++;
    comparison->agreement->different += !(said && said->time == stored->time && said->state == stored->state &&
                                          same_number(said->value, stored->value) &&
                                          same_number(said->low, stored->low) && same_number(said->high, stored->high));
}

Status replay_recorded(Store *store, Outcome *outcome, Agreement *agreement, Error *error) {
    RecordedStarts starts = {0};
    RecordShelf records = {0};
    const Run blank = {
        .store = store, .outcome = outcome, .listener = outcome_listener(outcome), .records = &records, .error = error};
    Time end;
    TRY(store_last_time(store, &end, error));
    Status status = store_starts(store, NONE, collect_start, &starts, error);
    if (status == OK && starts.count == 0)
        status = refuse(error, "the service has recorded nothing yet");
    for (size_t i = 0; i < starts.count; i++) {
        if (status == OK)
            status =
                repeat_start(blank, &starts.items[i], i + 1 < starts.count ? starts.items[i + 1].time - 1 : end, error);
        free(starts.items[i].path);
        free(starts.items[i].text);
    }
    free(starts.items);
    record_shelf_clear(&records);
    for (size_t i = 0; status == OK && i < outcome->config->monitors.count; i++)
        status = store_estimates(store, outcome->config->monitors.items[i].name, outcome->start, end, compare_estimate,
                                 &(Comparison){&outcome->monitors[i], 0, agreement}, error);
    return status;
}

void report_damage(const StoreArchive *archive) {
    AUTO_FREE char *damage = store_archive_damage(archive);
    if (damage)
        fprintf(stderr, "millwatch: %s\n", damage);
}
