#include "daemon/engine/baseline/fleet.h"
#include "daemon/engine/engine_state.h"
#include "daemon/engine/lab/companions.h"

/* A monitor without data skips a gap of more periods than this. */
enum { LONGEST_TICKED_GAP = 1000 };

Monitor *engine_monitor(const Engine *engine, size_t index) {
    Monitor *monitor = &engine->monitors[index].monitor;
    monitor->now = engine->now;
    return monitor;
}

static void log_event(const Engine *engine, json_t *event) {
    if (event && engine->outputs.logged)
        engine->outputs.logged(engine->outputs.context, engine->now, event);
    json_decref(event);
}

static json_t *monitor_event(const Engine *engine, const char *name, size_t monitor) {
    return json_pack("{ss ss}", "event", name, "monitor", engine->config->monitors.items[monitor].name);
}

static void pass_alert(void *context, const AlertEvent *event) {
    Engine *engine = context;
    const size_t monitor =
        event->subject_type == SUBJECT_MONITOR ? config_find_monitor(engine->config, event->subject) : NONE;
    engine->must_save = true;
    engine->must_save_sensors |= event->kind == ALERT_SENSOR;
    if (monitor != NONE)
        engine->monitors[monitor].must_save = true;
    engine->outputs.alerted(engine->outputs.context, event);
}

typedef struct {
    Engine *engine;
    FrozenSpells spells;
    Time frozen_until;
} PastReader;

static void take_past_batch(void *context, const SampleBatch *batch) {
    PastReader *reader = context;
    if (batch->time >= reader->frozen_until)
        reader->frozen_until = frozen_spells_mark(&reader->spells, batch->time, reader->engine->frozen);
    signals_add(reader->engine->signals, batch, reader->engine->frozen);
}

/* A monitor that has yet to choose its lags will want some history too. */
static Duration history_wanted(const Monitor *monitor) {
    const Duration period = monitor->config->period, guess = MAX(MIN(12 * HOUR, 10000 * period), 256 * period);
    return MAX(frame_reach(monitor->site, monitor->config, &monitor->lags), monitor->models ? 0 : guess);
}

static void recall_history(Engine *engine, const Archive *archive) {
    Duration reach = 0;
    for (size_t i = 0; i < engine->config->monitors.count; i++)
        reach = MAX(reach, history_wanted(&engine->monitors[i].monitor));
    PastReader reader = {engine, sensor_watch_spells(engine->sensors), NO_TIME};
    Error error;
    if (reach && archive->read)
        alerts_system(engine->alerts, engine->now, "history",
                      archive->read(archive->context, signals_sources(engine->signals), engine->now - reach,
                                    engine->now - 1, take_past_batch, &reader, &error) == OK
                          ? NULL
                          : error.message);
    free(reader.spells.items);
}

static Time tick_from(const Engine *engine, Duration period, Time time) {
    return time_floor(time - engine->phase + period - 1, period) + engine->phase;
}

/* After a restart a monitor ticks at once, so that a reload leaves no display blank for a period. */
static void start_monitors(Engine *engine, const EnginePast *past, bool restarted) {
    for (size_t i = 0; i < engine->config->monitors.count; i++) {
        MonitorCore *core = &engine->monitors[i];
        const Duration period = engine->config->monitors.items[i].period;
        core->monitor = (Monitor){.site = engine->config,
                                  .index = i,
                                  .outputs = &engine->outputs,
                                  .alerts = engine->alerts,
                                  .fleet = engine->fleet,
                                  .companions = engine->companions,
                                  .sensors = engine->sensors,
                                  .exclusions = engine->exclusions,
                                  .now = engine->now};
        core->next_tick = restarted ? engine->now : tick_from(engine, period, engine->now);
        engine->next_tick = MIN(engine->next_tick, core->next_tick);
        for (size_t earlier = i; !core->monitor.twin && earlier-- > 0;)
            if (frames_are_shared(&engine->config->monitors.items[earlier], &engine->config->monitors.items[i]))
                core->monitor.twin = &engine->monitors[earlier].monitor;
        monitor_start(core, past);
    }
}

static int64_t last_result_id(const LabResults *results) {
    int64_t last = 0;
    for (size_t i = 0; results && i < results->count; i++)
        last = MAX(last, results->items[i].id);
    return last;
}

static json_t *standings(const Config *config, const EnginePast *past) {
    json_t *monitors = json_array();
    for (size_t i = 0; past->models && i < config->monitors.count; i++)
        json_array_append_new(monitors, json_pack("{ss* ss*}", "definition", past->models[i].definition, "withheld",
                                                  past->models[i].withheld));
    return monitors;
}

Engine *engine_create(const Config *config, const EngineOutputs *outputs, const EnginePast *past, Time now) {
    AUTO(json_t) saved = state_recall(past, "", "state");
    AUTO(json_t) sensors = state_recall(past, "", "sensors");
    Engine *engine = NEW(Engine, 1);
    *engine = (Engine){.config = config,
                       .outputs = *outputs,
                       .now = now,
                       .phase = past->phase,
                       .next_tick = NEVER,
                       .signals = signals_create(config, NONE),
                       .frozen = NEW(bool, config->tags.count),
                       .exclusions = exclusions_create(config, json_object_get(saved, "exclusions")),
                       .monitors = NEW(MonitorCore, config->monitors.count)};
    log_event(engine,
              json_pack("{ss so sI so}", "event", "start", "changes", changes_to_json(&past->changes), "last_result",
                        (json_int_t)last_result_id(past->results), "monitors", standings(config, past)));
    engine->alerts = alerts_create(config, json_object_get(saved, "alerts"), now, pass_alert, engine);
    engine->fleet = fleet_create(config);
    engine->companions = companions_create(config);
    engine->sensors = sensor_watch_create(config, engine->alerts, sensors);
    start_monitors(engine, past, saved != NULL);
    recall_history(engine, &past->archive);
    engine->holds = hold_list_create(config, &engine->outputs, engine->monitors, engine->signals, past, now);
    engine_save(engine);
    return engine;
}

void engine_destroy(Engine *engine) {
    if (!engine)
        return;
    hold_list_destroy(engine->holds);
    for (size_t i = 0; i < engine->config->monitors.count; i++)
        monitor_stop(&engine->monitors[i]);
    free(engine->monitors);
    exclusions_destroy(engine->exclusions);
    free(engine->frozen);
    sensor_watch_destroy(engine->sensors);
    companions_destroy(engine->companions);
    fleet_destroy(engine->fleet);
    alerts_destroy(engine->alerts);
    signals_destroy(engine->signals);
    free(engine);
}

/* An alert is saved with the detector behind it, and not with every other, so its cost does not grow with the site. */
static void save(Engine *engine, bool all) {
    alerts_advance(engine->alerts, engine->now);
    state_keep(&engine->outputs, "", "state",
               json_pack("{so? so?}", "alerts", alerts_save(engine->alerts), "exclusions",
                         exclusions_save(engine->exclusions)),
               &engine->saved_hash);
    if (all || engine->must_save_sensors)
        state_keep(&engine->outputs, "", "sensors", sensor_watch_save(engine->sensors), &engine->saved_sensors_hash);
    for (size_t i = 0; i < engine->config->monitors.count; i++)
        if (all || engine->monitors[i].must_save)
            monitor_save(&engine->monitors[i]);
    if (all)
        hold_list_save(engine->holds);
    engine->must_save = engine->must_save_sensors = false;
}

void engine_save(Engine *engine) {
    save(engine, true);
}

Time engine_next_tick(const Engine *engine) {
    const Time alert_due = alerts_next_due(engine->alerts);
    return MIN(engine->next_tick, alert_due);
}

static void tick_monitors(Engine *engine, Time until) {
    engine->next_tick = NEVER;
    for (size_t i = 0; i < engine->config->monitors.count; i++) {
        MonitorCore *core = &engine->monitors[i];
        if (core->next_tick <= engine->now) {
            const Monitor *monitor = engine_monitor(engine, i);
            const Duration period = monitor->config->period;
            monitor_tick(core, engine->signals);
            const int64_t periods_left = (until - core->next_tick) / period;
            const bool skip = monitor->estimate.state == STATE_NO_DATA && periods_left > LONGEST_TICKED_GAP;
            core->next_tick = tick_from(engine, period, skip ? until - period + 1 : core->next_tick + 1);
        }
        engine->next_tick = MIN(engine->next_tick, core->next_tick);
    }
}

static void run_through(Engine *engine, Time until) {
    for (Time due; (due = engine_next_tick(engine)) <= until;) {
        engine->now = MAX(engine->now, due);
        tick_monitors(engine, until);
        hold_list_tick(engine->holds, engine->now);
        fleet_tick(engine->fleet, engine->now);
        alerts_advance(engine->alerts, engine->now);
    }
}

void engine_begin_event(Engine *engine, Time now, json_t *event) {
    run_through(engine, now - 1);
    engine->now = MAX(engine->now, now);
    log_event(engine, event);
}

void engine_end_event(Engine *engine) {
    if (engine->must_save)
        save(engine, false);
}

void engine_advance(Engine *engine, Time now) {
    run_through(engine, now);
    engine->now = MAX(engine->now, now);
    engine_end_event(engine);
}

void engine_samples(Engine *engine, const SampleBatch *batch) {
    engine_begin_event(engine, batch->time, NULL);
    sensor_watch_observe(engine->sensors, batch, signals_running(engine->signals), engine->frozen);
    const SampleBatch derived = signals_add(engine->signals, batch, engine->frozen);
    if (derived.count)
        sensor_watch_observe(engine->sensors, &derived, signals_running(engine->signals), engine->frozen);
    engine_end_event(engine);
}

void engine_link(Engine *engine, Time now, size_t link, int unit_id, const char *trouble) {
    engine_begin_event(engine, now,
                       json_pack("{ss ss si so}", "event", "link", "link", engine->config->links.items[link].name,
                                 "unit_id", unit_id, "trouble", json_from_text(trouble)));
    alerts_link(engine->alerts, engine->now, link, unit_id, trouble);
    engine_end_event(engine);
}

void engine_system(Engine *engine, Time now, const char *subject, const char *trouble) {
    engine_begin_event(
        engine, now,
        json_pack("{ss ss so}", "event", "system", "subject", subject, "trouble", json_from_text(trouble)));
    alerts_system(engine->alerts, engine->now, subject, trouble);
    engine_end_event(engine);
}

void engine_lab(Engine *engine, Time now, const LabResult *result) {
    engine_begin_event(
        engine, now,
        json_pack("{ss sI si}", "event", "lab", "id", (json_int_t)result->id, "standing", (int)result->standing));
    const Monitor *monitor = engine_monitor(engine, result->monitor);
    if (monitor->policy->lab)
        monitor->policy->lab(monitor->self, result);
    hold_list_lab(engine->holds, engine->now, result);
    engine_end_event(engine);
}

void engine_frames(Engine *engine, Time now, FrameJob *job) {
    engine_begin_event(engine, now, monitor_event(engine, "frames", job->monitor));
    const Monitor *monitor = engine_monitor(engine, job->monitor);
    alerts_system(engine->alerts, engine->now, "history", job->status == OK ? NULL : job->error.message);
    if (!hold_list_frames(engine->holds, engine->now, job))
        monitor->policy->frames(monitor->self, job);
    frame_job_destroy(job);
    engine_end_event(engine);
}

static void report_trainer(Engine *engine, size_t monitor, const Round *round) {
    if (round->verdict == VERDICT_FAILED) {
        AUTO_FREE char *trouble = text_format("training %s failed, and the models in use stay: %s",
                                              engine->config->monitors.items[monitor].name, round->reason);
        alerts_system(engine->alerts, engine->now, "trainer", trouble);
        return;
    }
    for (size_t i = 0; i < engine->config->monitors.count; i++)
        if (engine->monitors[i].trainer_failed)
            return;
    alerts_system(engine->alerts, engine->now, "trainer", NULL);
}

void engine_trained(Engine *engine, Time now, size_t monitor, TrainingOutcome outcome) {
    engine_begin_event(engine, now, monitor_event(engine, "trained", monitor));
    engine_monitor(engine, monitor);
    monitor_trained(&engine->monitors[monitor], outcome);
    report_trainer(engine, monitor, &outcome.round);
    save(engine, false);
}

Status engine_activate(Engine *engine, Time now, size_t monitor, ModelSet *set, Verdict verdict, const char *reason,
                       Error *error) {
    MonitorCore *core = &engine->monitors[monitor];
    if (!text_equal(set->definition, core->monitor.definition))
        return refuse(error, "those models were made before the inputs, delays or units of %s changed",
                      core->monitor.config->name);
    engine_begin_event(engine, now, monitor_event(engine, "activated", monitor));
    engine_monitor(engine, monitor);
    monitor_activate(core, set, round_without_training(verdict, reason));
    save(engine, false);
    return OK;
}

size_t engine_alerts_raised(const Engine *engine) {
    return alerts_raised(engine->alerts);
}

const Estimate *engine_estimate(const Engine *engine, size_t monitor) {
    return &engine->monitors[monitor].monitor.estimate;
}

const Holds *engine_holds(const Engine *engine) {
    return hold_list_holds(engine->holds);
}

Holds engine_take_holds(Engine *engine) {
    return hold_list_take_holds(engine->holds);
}

bool engine_lacks_data(const Engine *engine) {
    for (size_t i = 0; i < engine->config->monitors.count; i++)
        if (engine_estimate(engine, i)->state != STATE_NO_DATA)
            return false;
    return true;
}
