/* A measured target is judged against a healthy baseline, which never follows the measurement. */
#include <math.h>

#include "daemon/engine/baseline/state.h"
#include "daemon/engine/watch/words.h"

/* Of the tolerated false alerts; the rest is for `novelty`. */
static const double BUDGET_SHARE = 0.7;

/* The baseline's level is itself an estimate, and its error never averages out. It is larger if the baseline
 * has not seen a whole week. */
static const double MARGIN_FOR_LEVEL = 1.08, MARGIN_IF_SHORT = 1.15;

/* In units of the scatter: a smaller shift is worth no alert, however sure it is. */
static const double LEAST_ALLOWANCE = 0.6;

/* A surge is not drift, which lasts at least this long, or this part of a short baseline. The default delays are cut to
 * that part too. */
static const Duration SHORTEST_DRIFT = 30 * MINUTE;
enum { BRIEFEST_PARTS = 200 };

/* Plain model files do not say how slow their noise is, so all of it is taken for slow. */
static const double PROVISIONAL_ALLOWANCE = 3, PROVISIONAL_TICKS = 10;

/* Outside its experience a model is less exact, and a residual counts for this much. */
static const double OUTSIDE_DISCOUNT = 0.5;

/* With this much evidence of drift, a departure in other conditions is taken for the same thing. */
static const double SUSPECT_EVIDENCE = 0.25;

/* New conditions are learnt only while the evidence of drift stays under this. */
static const double HEALTHY_EVIDENCE = 0.75;

/* In units of the scatter. If filling in a missing input adds more error than this, drift is not judged. */
static const double NEGLIGIBLE_GUESS = 0.2;

void baseline_watch_reset(BaselineWatch *watch) {
    watch->inside = watch->outside = (Cusum){0};
    watch->recent = (Comparison){0};
    watch->novelty = novelty_watch_start(watch->monitor, NULL);
    alert_end(watch->drift, watch->monitor->now, "a new baseline was started");
    alert_end(watch->novelty.alert, watch->monitor->now, "a new baseline was started");
}

static void *create(Monitor *monitor, const json_t *saved, const EnginePast *past) {
    (void)past;
    BaselineWatch *watch = NEW(BaselineWatch, 1);
    double recent[2] = {0};
    json_to_numbers(json_object_get(saved, "recent"), recent, COUNT_OF(recent));
    *watch = (BaselineWatch){.monitor = monitor,
                             .limit = limit_watch_start(monitor, json_object_get(saved, "limit")),
                             .novelty = novelty_watch_start(monitor, json_object_get(saved, "novelty")),
                             .drift = alert_for(monitor->alerts, ALERT_DRIFT, SUBJECT_MONITOR, monitor->config->name),
                             .inside = cusum_from_json(json_object_get(saved, "inside")),
                             .outside = cusum_from_json(json_object_get(saved, "outside")),
                             .recent = {recent[0], recent[1]},
                             .main_input = NONE};
    learner_start(&watch->learner, monitor, json_object_get(saved, "course"));
    if (!saved || watch->learner.phase == BASELINE_REPLACING)
        baseline_watch_reset(watch);
    return watch;
}

static void destroy(void *self) {
    learner_stop(&((BaselineWatch *)self)->learner);
    free(self);
}

static json_t *save(const void *self) {
    const BaselineWatch *watch = self;
    const double recent[] = {watch->recent.measured, watch->recent.expected};
    return json_pack("{so so so so so so}", "course", learner_save(&watch->learner), "limit",
                     limit_watch_save(&watch->limit), "novelty", novelty_watch_save(&watch->novelty), "inside",
                     cusum_to_json(&watch->inside), "outside", cusum_to_json(&watch->outside), "recent",
                     json_from_numbers(recent, COUNT_OF(recent)));
}

static CusumLimits limits_for(const Baseline *baseline, const MonitorConfig *config) {
    const FixedPeriod *period = &baseline->set->period;
    const double margin = period->running >= 7 * DAY ? MARGIN_FOR_LEVEL : MARGIN_IF_SHORT;
    if (baseline_is_calibrated(baseline))
        return slow_noise_limits(&period->noise,
                                 (Sensitivity){MAX(period->step, config->period),
                                               BUDGET_SHARE * config->alerts.false_per_month, margin, LEAST_ALLOWANCE,
                                               MIN(period->running / BRIEFEST_PARTS, SHORTEST_DRIFT)});
    if (isnan(baseline->set->ensemble->scatter.at_from))
        return (CusumLimits){0};
    return (CusumLimits){PROVISIONAL_ALLOWANCE,
                         PROVISIONAL_ALLOWANCE * PROVISIONAL_TICKS * duration_seconds(config->period),
                         2 * PROVISIONAL_ALLOWANCE};
}

static void activated(void *self) {
    BaselineWatch *watch = self;
    learner_activated(&watch->learner);
    const Baseline *baseline = watch->learner.baseline;
    watch->limits = baseline ? limits_for(baseline, watch->monitor->config) : (CusumLimits){0};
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
    }
    learner_reviewed(&watch->learner, round);
}

/* A baseline never observes, so it has no bias to report. */
static Prediction expect(const Baseline *baseline, const Frame *frame, Estimate *estimate) {
    const Prediction prediction = predict_frame(baseline->predictor, frame, DEVIATION_EXACT, estimate);
    estimate->bias = NAN;
    return prediction;
}

static void describe_drift(const BaselineWatch *watch, const Estimate *estimate, double scatter) {
    const Monitor *monitor = watch->monitor;
    const Departure departure = cusum_departure(&watch->inside, &watch->limits, watch->inside.tripped);
    const double amount = fabs(departure.size) * scatter, percent = 100 * amount / fabs(estimate->value);
    AUTO_FREE char *size = percent < 1000
                               ? text_format("%s%% (%s)", number_rounded(percent, percent < 100 ? 2 : 3).text,
                                             amount_text(monitor, amount).text)
                               : text_copy(amount_text(monitor, amount).text);
    const bool has_main = watch->main_input != NONE;
    AUTO_FREE char *text =
        text_format("%s %s %s normal%s%s,%s for %s; measured %s, normal %s to %s",
                    plain_name(monitor, monitor->site->tags.items[monitor->config->target].name), size,
                    watch->inside.tripped > 0 ? "above" : "below", has_main ? " for this " : "",
                    has_main ? plain_name(monitor, monitor->config->inputs.items[watch->main_input].name) : "",
                    departure.slope == 0  ? ""
                    : departure.slope > 0 ? " rising"
                                          : " falling",
                    duration_text(monitor->now - departure.since).text, amount_text(monitor, estimate->measured).text,
                    number_rounded(estimate->low, 3).text, number_rounded(estimate->high, 3).text);
    alert_describe(watch->drift, monitor->now,
                   &(AlertDetails){text, estimate->product, estimate->measured,
                                   watch->inside.tripped > 0 ? estimate->high : estimate->low, estimate->model,
                                   departure.since});
}

static void judge_drift(BaselineWatch *watch, const Estimate *estimate, double scatter) {
    const Time now = watch->monitor->now;
    const double seconds = duration_seconds(watch->monitor->config->period);
    const double fading = 1 / (1 + seconds * watch->limits.allowance / watch->limits.threshold);
    watch->recent = (Comparison){fading * watch->recent.measured + estimate->measured,
                                 fading * watch->recent.expected + estimate->value};
    if (watch->inside.tripped && alert_wants_details(watch->drift, now))
        describe_drift(watch, estimate, scatter);
    alert_report(watch->drift, now, watch->inside.tripped ? CONDITION_PRESENT : CONDITION_ABSENT, estimate->measured);
}

/* A residual counts towards drift only in conditions that the baseline knows. Elsewhere it can only hasten novelty. */
static void judge(BaselineWatch *watch, const Estimate *estimate, double scatter, NoveltySight *sight) {
    const Time now = watch->monitor->now;
    const double seconds = duration_seconds(watch->monitor->config->period);
    const double residual =
        CLAMP((estimate->measured - estimate->value) / scatter, -LARGEST_RESIDUAL, LARGEST_RESIDUAL);
    if (sight->familiarity == FAMILIAR) {
        cusum_add(&watch->inside, &watch->limits, residual, seconds, now);
        cusum_add(&watch->outside, &watch->limits, 0, seconds, now);
        judge_drift(watch, estimate, scatter);
    } else {
        cusum_add(&watch->outside, &watch->limits, OUTSIDE_DISCOUNT * residual, seconds, now);
        if (!watch->inside.tripped && !alert_is_open(watch->drift))
            alert_report(watch->drift, now, CONDITION_UNKNOWN, NAN);
    }
    if (watch->outside.tripped && !watch->inside.tripped &&
        cusum_evidence(&watch->inside, &watch->limits) < SUSPECT_EVIDENCE)
        sight->unexplained_since = cusum_departure(&watch->outside, &watch->limits, watch->outside.tripped).since;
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

static void tick(void *self, const Frame *frame, Estimate *estimate) {
    BaselineWatch *watch = self;
    const Baseline *baseline = watch->learner.baseline;
    const bool current = learner_is_current(&watch->learner), usable = estimate->state == STATE_OK;
    Prediction prediction = {0};
    if (baseline && estimate->state != STATE_STOPPED && estimate->state != STATE_NO_DATA)
        prediction = expect(baseline, frame, estimate);
    const bool comparable = baseline && frame->line == LINE_RUNNING && isfinite(estimate->value - estimate->measured) &&
                            (prediction.guessed == 0 || prediction.guessed < NEGLIGIBLE_GUESS * prediction.deviation);
    const ModelQuery query = frame_query(frame);
    NoveltySight sight = {0};
    if (comparable)
        sight = (NoveltySight){.experience = baseline->experience,
                               .row = baseline->conditions,
                               .familiarity = baseline_familiarity(baseline, &query)};
    if (comparable && !current && sight.familiarity < NOVEL)
        compare_with_old(&watch->learner, estimate);
    if (comparable && current && watch->limits.threshold > 0)
        judge(watch, estimate, prediction.deviation, &sight);
    else
        alert_report(watch->drift, watch->monitor->now, CONDITION_UNKNOWN, NAN);
    novelty_watch_tick(&watch->novelty, watch->monitor, estimate, comparable && current ? &sight : NULL);
    limit_watch_tick(&watch->limit, watch->monitor, frame, estimate);

    const bool drifting = alert_is_open(watch->drift) || watch->inside.tripped;
    learner_tick(&watch->learner, (LearnerTick){.usable = usable,
                                                .unfamiliar = sight.familiarity != FAMILIAR,
                                                .healthy = !drifting && cusum_evidence(&watch->inside, &watch->limits) <
                                                                            HEALTHY_EVIDENCE,
                                                .drifting = drifting});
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
    expect(baseline, frame, estimate);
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

static void history_changed(void *self) {
    learner_history_changed(&((BaselineWatch *)self)->learner);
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
