/* A measured target is judged against a healthy baseline, which never follows the measurement. */
#include <math.h>

#include "daemon/engine/baseline/fleet.h"
#include "daemon/engine/baseline/state.h"

/* New conditions are learnt only while the evidence of drift stays under this. */
static const double HEALTHY_EVIDENCE = 0.75;

/* Of running outside the baseline's conditions, before that alone raises `novelty`. */
static const Duration NOVELTY_HOLD = DAY;

/* Running that is excluded afterwards undoes the recalibration if it is more than this part of the time. */
enum { TOLERATED_PARTS = 100 };

void baseline_watch_reset(BaselineWatch *watch) {
    drift_close(watch, CLOSED_REPLACED);
    watch->recent = (Comparison){0};
    watch->novelty = novelty_watch_start(watch->monitor, NULL);
    fleet_episode_closed(watch, "a new baseline was started");
    alert_end(watch->novelty.alert, watch->monitor->now, "a new baseline was started");
}

static void *create(Monitor *monitor, const json_t *saved, const EnginePast *past) {
    BaselineWatch *watch = NEW(BaselineWatch, 1);
    double recent[2] = {0};
    json_to_numbers(json_object_get(saved, "recent"), recent, COUNT_OF(recent));
    *watch = (BaselineWatch){.monitor = monitor,
                             .reference = reference_create(monitor, json_object_get(saved, "reference"), past),
                             .trend = long_trend_create(monitor, json_object_get(saved, "today"), past),
                             .limit = limit_watch_start(monitor, json_object_get(saved, "limit")),
                             .novelty = novelty_watch_start(monitor, json_object_get(saved, "novelty")),
                             .drift = alert_for(monitor->alerts, ALERT_DRIFT, SUBJECT_MONITOR, monitor->config->name),
                             .recent = {recent[0], recent[1]},
                             .ticked = json_get_integer(saved, "ticked", NO_TIME),
                             .unjudged = json_get_integer(saved, "unjudged", 0),
                             .main_input = NONE,
                             .excluded = json_get_integer(saved, "excluded", 0)};
    drift_restore(watch, saved);
    fleet_join(watch);
    learner_start(&watch->learner, monitor, watch->reference, watch->trend, json_object_get(saved, "course"));
    if (!saved)
        alert_end(watch->novelty.alert, monitor->now, "a new baseline was started");
    if (watch->learner.phase == BASELINE_REPLACING && (watch->episode.sign || watch->recent.expected != 0))
        baseline_watch_reset(watch);
    return watch;
}

static void destroy(void *self) {
    BaselineWatch *watch = self;
    learner_stop(&watch->learner);
    reference_destroy(watch->reference);
    long_trend_destroy(watch->trend);
    free(watch);
}

static json_t *save(const void *self) {
    const BaselineWatch *watch = self;
    const double recent[] = {watch->recent.measured, watch->recent.expected};
    json_t *saved =
        json_pack("{so so so so so so sI sI sI}", "course", learner_save(&watch->learner), "limit",
                  limit_watch_save(&watch->limit), "novelty", novelty_watch_save(&watch->novelty), "recent",
                  json_from_numbers(recent, COUNT_OF(recent)), "reference", reference_save(watch->reference), "today",
                  long_trend_save(watch->trend, watch->monitor), "ticked", (json_int_t)watch->ticked, "excluded",
                  (json_int_t)watch->excluded, "unjudged", (json_int_t)watch->unjudged);
    drift_save(watch, saved);
    return saved;
}

static void activated(void *self) {
    BaselineWatch *watch = self;
    learner_activated(&watch->learner);
    const Baseline *baseline = watch->learner.baseline;
    if (reference_use(watch->reference, baseline)) {
        long_trend_clear(watch->trend);
        watch->sizes[0] = watch->sizes[1] = (DepartureSize){0};
    }
    const Duration brief = baseline_is_calibrated(baseline) ? baseline->set->period.running / BRIEFEST_PARTS : NEVER;
    alert_hasten(watch->drift, brief);
    alert_hasten(watch->novelty.alert, brief);
    watch->main_input = baseline ? baseline_main_input(baseline) : NONE;
}

static void reviewed(void *self, const Round *round) {
    BaselineWatch *watch = self;
    if (watch->learner.job == JOB_EXTENSION && round->verdict == VERDICT_INSTALLED) {
        novelty_watch_relent(&watch->novelty);
        watch->outside = (Cusum){0};
        watch->unjudged = 0;
    }
    learner_reviewed(&watch->learner, round);
}

static void set_state(Estimate *estimate, MonitorState state, const char *reason) {
    estimate->state = state;
    snprintf(estimate->reason, sizeof estimate->reason, "%s", reason);
}

static void compare_with_old(BaselineLearner *learner, const Estimate *estimate) {
    if (learner->phase != BASELINE_LEARNT && estimate->time >= learner->period.from &&
        estimate->time <= learner->period.to) {
        const double weight =
            1 / fmax(1, (double)learner->baseline->set->period.step / (double)learner->monitor->config->period);
        learner->after.measured += weight * estimate->measured;
        learner->after.expected += weight * estimate->value;
    }
}

/* A restart adds a tick between the usual ones, which must not count twice. */
static bool takes_new_period(BaselineWatch *watch) {
    const Duration period = watch->monitor->config->period;
    const Time now = watch->monitor->now;
    const bool is_new = watch->ticked == NO_TIME || time_floor(now, period) != time_floor(watch->ticked, period);
    watch->ticked = now;
    return is_new;
}

static void judge(BaselineWatch *watch, const Estimate *estimate, const Prediction *prediction, const Normal *normal,
                  NoveltySight *sight) {
    const Monitor *monitor = watch->monitor;
    drift_judge(watch, estimate, normal, sight);
    if (sight->familiarity >= NOVEL || watch->guessing || monitor_excludes(monitor, monitor->now))
        return;
    long_trend_add(watch->trend, monitor->now, estimate->measured, estimate->value, monitor->config->period);
    const bool learns = !monitor->pinned && monitor->config->retrain.every > 0 && !fleet_is_past_a_limit(watch);
    const Learning learning = !learns ? LEARN_NOTHING : watch->episode.sign ? LEARN_IF_CLEARED : LEARN;
    drift_jumped(watch, reference_observe(watch->reference, prediction, normal, estimate->measured, learning), normal,
                 sight->familiarity);
}

/* An afternoon that is hotter than any before is no news while the measurement stays as expected. */
static void watch_novelty(BaselineWatch *watch, const Estimate *estimate, NoveltySight *sight) {
    const Duration period = watch->monitor->config->period, hold = reference_scaled(watch->reference, NOVELTY_HOLD);
    const bool is_open = alert_is_open(watch->novelty.alert);
    if (sight)
        watch->unjudged = CLAMP(watch->unjudged + (sight->familiarity >= NOVEL ? period : -period / 2), 0, hold);
    if (sight && sight->familiarity == NOVEL && watch->unjudged < hold && !is_open)
        sight->familiarity = FRINGE;
    novelty_watch_tick(&watch->novelty, watch->monitor, estimate, !is_open && fleet_is_alerting(watch) ? NULL : sight);
}

static void tick(void *self, const Frame *frame, Estimate *estimate) {
    BaselineWatch *watch = self;
    const Baseline *baseline = watch->learner.baseline;
    const bool current = learner_is_current(&watch->learner), usable = estimate->state == STATE_OK;
    const bool counts = takes_new_period(watch);
    if (counts)
        reference_follow(watch->reference, frame);
    Prediction prediction = {0};
    Normal normal = {0};
    if (baseline && estimate->state != STATE_STOPPED && estimate->state != STATE_NO_DATA) {
        prediction = predict_frame(baseline->predictor, frame, DEVIATION_EXACT, estimate);
        normal = reference_normal(watch->reference, frame, &prediction);
        estimate->value = normal.value;
        estimate->low = normal.low;
        estimate->high = normal.high;
        estimate->bias = NAN;
    }
    const bool comparable = baseline && frame->line == LINE_RUNNING && isfinite(estimate->value - estimate->measured);
    const ModelQuery query = frame_query(frame);
    NoveltySight sight = {0};
    if (comparable)
        sight = (NoveltySight){.experience = baseline->experience,
                               .row = baseline->conditions,
                               .familiarity = baseline_familiarity(baseline, &query)};
    if (counts && comparable && !current && sight.familiarity < NOVEL)
        compare_with_old(&watch->learner, estimate);
    if (counts && comparable && current && reference_limits(watch->reference)->threshold > 0)
        judge(watch, estimate, &prediction, &normal, &sight);
    limit_watch_tick(&watch->limit, watch->monitor, frame, estimate);
    if (counts) {
        NoveltySight seen = sight;
        watch_novelty(watch, estimate, comparable && current ? &seen : NULL);
        const bool drifting = watch->episode.sign != 0;
        learner_tick(&watch->learner, (LearnerTick){.usable = usable,
                                                    .unfamiliar = sight.familiarity != FAMILIAR,
                                                    .healthy = !drifting && !fleet_is_past_a_limit(watch) &&
                                                               drift_evidence(watch) < HEALTHY_EVIDENCE,
                                                    .drifting = drifting});
    }
    if (usable && !current) {
        estimate->state = STATE_LEARNING;
        baseline_explain_wait(watch, estimate->reason, sizeof estimate->reason);
    } else if (usable && sight.familiarity >= NOVEL) {
        set_state(estimate, STATE_DEGRADED, "the conditions are outside the baseline");
    }
}

static void what_if(const void *self, const Frame *frame, Estimate *estimate) {
    const BaselineWatch *watch = self;
    const Baseline *baseline = watch->learner.baseline;
    estimate->value = estimate->low = estimate->high = NAN;
    if (!learner_is_current(&watch->learner)) {
        estimate->state = STATE_LEARNING;
        baseline_explain_wait(watch, estimate->reason, sizeof estimate->reason);
        return;
    }
    const ModelQuery query = frame_query(frame);
    predict_frame(baseline->predictor, frame, DEVIATION_EXACT, estimate);
    const double offset = reference_offset(watch->reference, frame->features, estimate->value, false);
    estimate->value += offset;
    estimate->low += offset;
    estimate->high += offset;
    estimate->bias = NAN;
    if (isnan(estimate->value))
        set_state(estimate, STATE_NO_DATA, "an input is missing");
    else if (baseline_familiarity(baseline, &query) != FAMILIAR)
        set_state(estimate, STATE_DEGRADED, "the conditions are outside the baseline");
    else
        set_state(estimate, STATE_OK, "");
}

static void status(const void *self, json_t *object) {
    const BaselineWatch *watch = self;
    const Baseline *baseline = watch->learner.baseline;
    const bool estimates = baseline && !isnan(watch->monitor->estimate.value);
    add_prediction_details(estimates ? baseline->predictor : NULL, watch->monitor->config, &watch->monitor->frame,
                           object);
    json_object_set_new(object, "baseline", baseline_summary(watch));
}

static void frames(void *self, const FrameJob *job) {
    learner_frames(&((BaselineWatch *)self)->learner, job);
}

/* Since the recalibration began. Those of episodes were never learnt. */
static int64_t hours_excluded(const BaselineWatch *watch) {
    int64_t hours = 0;
    for (Time time = reference_since(watch->reference); time < watch->monitor->now; time += HOUR)
        hours += monitor_excludes(watch->monitor, time) && !long_trend_was_faulty(watch->trend, time) &&
                 !(watch->episode.sign && time >= watch->episode.since);
    return hours;
}

static void history_changed(void *self) {
    BaselineWatch *watch = self;
    learner_history_changed(&watch->learner);
    const int64_t added = hours_excluded(watch) - watch->excluded;
    if (added * HOUR * TOLERATED_PARTS > watch->monitor->now - reference_since(watch->reference))
        reference_forget(watch->reference);
    else if (added > 0)
        reference_discard(watch->reference);
    watch->excluded = hours_excluded(watch);
}

static Status request(void *self, const json_t *asked, json_t *reply, Error *error) {
    return baseline_request(self, asked, reply, error);
}

const MonitorPolicy baseline_policy = {.create = create,
                                       .destroy = destroy,
                                       .save = save,
                                       .tick = tick,
                                       .frames = frames,
                                       .activated = activated,
                                       .reviewed = reviewed,
                                       .history_changed = history_changed,
                                       .request = request,
                                       .status = status,
                                       .what_if = what_if};
