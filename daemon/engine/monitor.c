#include <math.h>
#include <xxhash.h>

#include "daemon/engine/monitor_core.h"
#include "daemon/engine/signals/tracking.h"

typedef struct {
    const char *key;
    json_t *state;
} Recollection;

static void find_state(void *context, const Record *record) {
    Recollection *wanted = context;
    if (!wanted->state && text_equal(record->key, wanted->key))
        wanted->state = json_loadb(record->bytes, record->size, 0, NULL);
}

json_t *state_recall(const EnginePast *past, const char *owner, const char *key) {
    Recollection wanted = {key, NULL};
    if (past->recall)
        past->recall(past->context, owner, find_state, &wanted);
    return wanted.state;
}

void state_keep(const EngineOutputs *outputs, const char *owner, const char *key, json_t *state, uint64_t *last_hash) {
    AUTO_FREE char *text = json_exact_text(state);
    json_decref(state);
    const Record record = {owner, key, text, strlen(text)};
    const uint64_t hash = XXH3_64bits(text, record.size);
    if (hash != *last_hash)
        outputs->keep(outputs->context, &record);
    *last_hash = hash;
}

void monitor_keep(const Monitor *monitor, const char *key, const void *bytes, size_t size) {
    monitor->outputs->keep(monitor->outputs->context, &(Record){monitor->config->name, key, bytes, size});
}

void monitor_fetch(const Monitor *monitor, FrameJob *job) {
    job->to = MIN(job->to, monitor->now);
    job->frozen = sensor_watch_spells(monitor->sensors);
    monitor->outputs->fetch(monitor->outputs->context, job);
}

void monitor_train(Monitor *monitor, TrainingJob job) {
    job.monitor = monitor->index;
    job.keys = retrain_keys_of(monitor->config);
    job.current = model_set_share(monitor->models);
    monitor->training = true;
    TrainingJob *sent = COPY(&job, 1);
    /* Whatever settles the question starts the engine afresh, so this job need never come back. */
    if (monitor->withheld)
        training_job_destroy(sent);
    else
        monitor->outputs->train(monitor->outputs->context, sent);
}

static void record_round(const Monitor *monitor, Round *round, ModelSet *set) {
    round->time = monitor->now;
    monitor->outputs->reviewed(monitor->outputs->context, monitor->index, round, set);
}

void monitor_review(const Monitor *monitor, Round round) {
    record_round(monitor, &round, NULL);
}

bool monitor_excludes(const Monitor *monitor, Time time) {
    return exclusions_cover(monitor->exclusions, monitor->index, time, lags_reach(&monitor->lags));
}

static void use_models(Monitor *monitor, ModelSet *set) {
    const bool learnt = model_set_is_trained(set) && monitor->config->kind == MONITOR_LAB;
    const size_t input = learnt ? training_rows_unlearnt_input(set->rows) : NONE;
    monitor->models = model_set_share(set);
    monitor->unlearnt = input < monitor->config->inputs.count ? monitor->config->inputs.items[input].name : NULL;
}

void monitor_activate(MonitorCore *core, ModelSet *set, Round round) {
    Monitor *monitor = &core->monitor;
    ModelSet *retired = monitor->models;
    core->must_save = true;
    use_models(monitor, set);
    round.model = ++monitor->model;
    record_round(monitor, &round, set);
    monitor->policy->activated(monitor->self);
    model_set_release(retired);
}

void monitor_trained(MonitorCore *core, TrainingOutcome outcome) {
    Monitor *monitor = &core->monitor;
    AUTO(ModelSet) set = outcome.set;
    monitor->training = false;
    core->must_save = true;
    core->trainer_failed = outcome.round.verdict == VERDICT_FAILED;
    if (set && !set->definition)
        set->definition = text_copy(monitor->definition);
    if (set && monitor->pinned && monitor->models)
        outcome.round.verdict = VERDICT_PINNED;
    else if (set && monitor->config->retrain.needs_approval)
        outcome.round.verdict = VERDICT_AWAITING;
    if (set && outcome.round.verdict == VERDICT_INSTALLED)
        monitor_activate(core, set, outcome.round);
    else
        record_round(monitor, &outcome.round, set);
    if (monitor->policy->reviewed)
        monitor->policy->reviewed(monitor->self, &outcome.round);
}

/* The stored set wins, unless a listed file changed. A set made under another definition is void. */
static void take_up_models(MonitorCore *core, const PastModels *past) {
    Monitor *monitor = &core->monitor;
    monitor->model = past->model;
    if (past->preloaded && (past->preloaded->files != core->files || !past->stored)) {
        monitor_activate(core, past->preloaded, round_without_training(VERDICT_PRELOADED, "from the config's files"));
    } else if (past->stored) {
        if (text_equal(past->stored->definition, monitor->definition))
            use_models(monitor, past->stored);
        monitor->policy->activated(monitor->self);
    }
    core->files = past->preloaded ? past->preloaded->files : 0;
}

static Estimate blank_estimate(const Monitor *monitor) {
    return (Estimate){.time = monitor->now,
                      .value = NAN,
                      .low = NAN,
                      .high = NAN,
                      .measured = NAN,
                      .bias = NAN,
                      .model = monitor->models ? monitor->model : 0};
}

void monitor_start(MonitorCore *core, const EnginePast *past) {
    Monitor *monitor = &core->monitor;
    monitor->config = &monitor->site->monitors.items[monitor->index];
    AUTO(json_t) saved = state_recall(past, monitor->config->name, "state");
    core->files = (uint64_t)json_get_integer(saved, "files", 0);
    monitor->held = NEW(bool, monitor->config->inputs.count);
    monitor->feature_pool = feature_pool_share(monitor->twin ? monitor->twin->feature_pool : NULL);
    monitor->pinned = json_get_flag(saved, "pinned");
    const PastModels *known = past->models ? &past->models[monitor->index] : &(PastModels){0};
    monitor->definition =
        known->definition ? text_copy(known->definition) : monitor_definition(monitor->site, monitor->index);
    monitor->withheld = text_copy(known->withheld);
    core->coverage = coverage_watch_start(monitor, past->replayed);
    monitor->frame = (Frame){.time = NO_TIME, .line = LINE_UNKNOWN, .measured = NAN};
    monitor->policy = policy_for(monitor->config->kind);
    const bool same_policy = json_get_flag(saved, "measured") == (monitor->config->kind == MONITOR_MEASURED);
    monitor->self = monitor->policy->create(monitor, same_policy ? json_object_get(saved, "policy") : NULL, past);
    if (past->models)
        take_up_models(core, &past->models[monitor->index]);
    monitor->estimate = blank_estimate(monitor);
    monitor->estimate.state = STATE_NO_DATA;
    strcpy(monitor->estimate.reason, "just started");
}

void monitor_stop(MonitorCore *core) {
    core->monitor.policy->destroy(core->monitor.self);
    model_set_release(core->monitor.models);
    feature_pool_release(core->monitor.feature_pool);
    free(core->monitor.frame.features);
    free(core->monitor.definition);
    free(core->monitor.withheld);
    free(core->monitor.held);
}

void monitor_save(MonitorCore *core) {
    const Monitor *monitor = &core->monitor;
    core->must_save = false;
    state_keep(monitor->outputs, monitor->config->name, "state",
               json_pack("{sb sb sI so?}", "pinned", monitor->pinned, "measured",
                         monitor->config->kind == MONITOR_MEASURED, "files", (json_int_t)core->files, "policy",
                         monitor->policy->save(monitor->self)),
               &core->saved_hash);
}

/* Gives "missing: a, b (timeout), c (stale)". It is kept short, as a policy may add to it. */
typedef struct {
    char text[140];
    const char *cause; /* of the last name */
    size_t left_out;
} MissingList;

static void name_missing(MissingList *list, const char *name, const char *cause) {
    enum { ROOM_FOR_THE_REST = sizeof " and 1000 more" };
    size_t used = strlen(list->text);
    if (used && used < sizeof list->text - 1 && text_equal(cause, list->cause))
        used -= strlen(cause) + strlen(" ()");
    if (list->cause && used + strlen(name) + strlen(cause) + strlen(",  ()") + ROOM_FOR_THE_REST > sizeof list->text) {
        list->left_out++;
        return;
    }
    snprintf(list->text + used, sizeof list->text - used, "%s%s (%s)", used ? ", " : "", name, cause);
    list->cause = cause;
}

static const char *cause_of_absence(const Signals *signals, size_t tag, Time now) {
    const Quality quality = tag == NONE ? QUALITY_GOOD : signals_reading(signals, tag, now).quality;
    return quality == QUALITY_GOOD ? "not on record for this material" : quality_name(quality);
}

static void judge_inputs(const Monitor *monitor, const Signals *signals, Estimate *estimate) {
    const MonitorConfig *config = monitor->config;
    MissingList list = {0};
    size_t missing = 0;
    if (config->kind == MONITOR_MEASURED && isnan(monitor->frame.measured))
        name_missing(&list, monitor->site->tags.items[config->target].name,
                     cause_of_absence(signals, config->target, monitor->now));
    for (size_t i = 0; i < config->inputs.count; i++)
        if (monitor->held[i] || isnan(monitor->frame.features[i])) {
            const InputConfig *input = &config->inputs.items[i];
            name_missing(&list, input->name, cause_of_absence(signals, input->tag, monitor->now));
            missing++;
        }
    if (!list.cause)
        return;
    estimate->state = missing == config->inputs.count ? STATE_NO_DATA : STATE_DEGRADED;
    const int length = snprintf(estimate->reason, sizeof estimate->reason, "missing: %s", list.text);
    if (list.left_out)
        snprintf(estimate->reason + length, sizeof estimate->reason - (size_t)length, " and %zu more", list.left_out);
}

static void judge_line(const Monitor *monitor, Estimate *estimate) {
    static const struct {
        MonitorState state;
        const char *reason;
    } by_line[] = {[LINE_SETTLING] = {STATE_SETTLING, "is settling after a start or a product change"},
                   [LINE_STOPPED] = {STATE_STOPPED, "is stopped"},
                   [LINE_UNKNOWN] = {STATE_NO_DATA, "gives no sign of whether it runs"}};
    const LineState line = monitor->frame.line;
    if (line == LINE_RUNNING || (estimate->state == STATE_NO_DATA && line != LINE_STOPPED))
        return;
    estimate->state = by_line[line].state;
    snprintf(estimate->reason, sizeof estimate->reason, "%s %s", monitor->site->lines.items[monitor->config->line].name,
             by_line[line].reason);
}

/* Twins tick together, in their order, so one that has a frame for this time has just made it. */
static void read_frame(Monitor *monitor, const Signals *signals) {
    const Monitor *twin = monitor->twin;
    while (twin && !(twin->frame.time == monitor->now && lags_equal(&twin->frame_lags, &monitor->lags)))
        twin = twin->twin;
    monitor->frame_lags = monitor->lags;
    if (!twin) {
        track_frame(signals, monitor->site, monitor->config, &monitor->lags, monitor->now, &monitor->frame,
                    monitor->held);
        return;
    }
    double *features = monitor->frame.features;
    monitor->frame = twin->frame;
    monitor->frame.features =
        memcpy(features, twin->frame.features, feature_count(monitor->config, &monitor->lags) * sizeof *features);
    memcpy(monitor->held, twin->held, monitor->config->inputs.count * sizeof *monitor->held);
}

void monitor_tick(MonitorCore *core, const Signals *signals) {
    Monitor *monitor = &core->monitor;
    const size_t width = feature_count(monitor->config, &monitor->lags);
    if (width >= core->feature_room) {
        core->feature_room = width + 1;
        RESIZE(monitor->frame.features, core->feature_room);
    }
    read_frame(monitor, signals);
    Estimate estimate = blank_estimate(monitor);
    estimate.measured = monitor->frame.measured;
    memcpy(estimate.product, monitor->frame.product, sizeof estimate.product);
    judge_inputs(monitor, signals, &estimate);
    judge_line(monitor, &estimate);
    if (monitor->withheld) {
        estimate.state = STATE_NO_DATA;
        snprintf(estimate.reason, sizeof estimate.reason, "%s", monitor->withheld);
    }
    monitor->policy->tick(monitor->self, &monitor->frame, &estimate);
    /* Material that stood in the line through a stop is like none that the models have seen. */
    if (monitor->frame.starting)
        estimate.value = estimate.low = estimate.high = estimate.bias = NAN;
    coverage_watch_tick(&core->coverage, monitor, &estimate);
    monitor->estimate = estimate;
    monitor->outputs->estimated(monitor->outputs->context, monitor->index, &estimate);
}
