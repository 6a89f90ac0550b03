/* A measured target is judged against a healthy baseline, which never follows the measurement. */
#include <math.h>

#include "daemon/engine/baseline/state.h"
#include "daemon/engine/baseline/training.h"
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
    course_start(&watch->course, monitor, json_object_get(saved, "course"));
    if (!saved || (watch->course.learning && watch->course.chosen))
        baseline_watch_reset(watch);
    return watch;
}

static void destroy(void *self) {
    course_stop(&((BaselineWatch *)self)->course);
    free(self);
}

static json_t *save(const void *self) {
    const BaselineWatch *watch = self;
    const double recent[] = {watch->recent.measured, watch->recent.expected};
    return json_pack("{so so so so so so}", "course", course_save(&watch->course), "limit",
                     limit_watch_save(&watch->limit), "novelty", novelty_watch_save(&watch->novelty), "inside",
                     cusum_to_json(&watch->inside), "outside", cusum_to_json(&watch->outside), "recent",
                     json_from_numbers(recent, COUNT_OF(recent)));
}

static CusumLimits limits_for(const Baseline *baseline, const MonitorConfig *config) {
    const BaselineNotes *notes = &baseline->notes;
    const double margin = notes->running >= 7 * DAY ? MARGIN_FOR_LEVEL : MARGIN_IF_SHORT;
    if (baseline->calibrated)
        return slow_noise_limits(&notes->noise,
                                 (Sensitivity){MAX(notes->step, config->period),
                                               BUDGET_SHARE * config->alerts.false_per_month, margin, LEAST_ALLOWANCE,
                                               MIN(notes->running / BRIEFEST_PARTS, SHORTEST_DRIFT)});
    if (isnan(notes->scatter.at_from))
        return (CusumLimits){0};
    return (CusumLimits){PROVISIONAL_ALLOWANCE,
                         PROVISIONAL_ALLOWANCE * PROVISIONAL_TICKS * duration_seconds(config->period),
                         2 * PROVISIONAL_ALLOWANCE};
}

static void activated(void *self) {
    BaselineWatch *watch = self;
    course_activated(&watch->course);
    const Baseline *baseline = watch->course.baseline;
    watch->limits = baseline ? limits_for(baseline, watch->monitor->config) : (CusumLimits){0};
    const Duration brief = baseline && baseline->calibrated ? baseline->notes.running / BRIEFEST_PARTS : NEVER;
    alert_hasten(watch->drift, brief);
    alert_hasten(watch->novelty.alert, brief);
    watch->main_input = baseline ? baseline_main_input(baseline) : NONE;
}

static void reviewed(void *self, const Round *round) {
    BaselineWatch *watch = self;
    course_reviewed(&watch->course, round);
    if (watch->extending && round->verdict == VERDICT_INSTALLED) {
        novelty_watch_relent(&watch->novelty);
        watch->outside = (Cusum){0};
    }
    watch->extending = false;
}

static void expect(const Baseline *baseline, const Frame *frame, Estimate *estimate) {
    estimate->value = baseline_expect(baseline, frame->features, baseline_product_code(frame));
    const double scatter = scatter_at(&baseline->notes.scatter, estimate->value);
    estimate->low = estimate->value + baseline->notes.low * scatter;
    estimate->high = estimate->value + baseline->notes.high * scatter;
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
static void judge(BaselineWatch *watch, const Estimate *estimate, NoveltySight *sight) {
    const Time now = watch->monitor->now;
    const double seconds = duration_seconds(watch->monitor->config->period);
    const double scatter = scatter_at(&watch->course.baseline->notes.scatter, estimate->value);
    const double residual =
        CLAMP((estimate->measured - estimate->value) / scatter, -BASELINE_LARGEST_RESIDUAL, BASELINE_LARGEST_RESIDUAL);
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

static void compare_with_old(Course *course, const Estimate *estimate) {
    if (course->learning && estimate->time >= course->span.from && estimate->time <= course->span.to) {
        const double weight =
            1 / fmax(1, (double)course->baseline->notes.step / (double)course->monitor->config->period);
        course->after.measured += weight * estimate->measured;
        course->after.expected += weight * estimate->value;
    }
}

static void tick(void *self, const Frame *frame, Estimate *estimate) {
    BaselineWatch *watch = self;
    const Baseline *baseline = watch->course.baseline;
    const bool current = course_is_current(&watch->course), usable = estimate->state == STATE_OK;
    if (baseline && estimate->state != STATE_STOPPED && estimate->state != STATE_NO_DATA)
        expect(baseline, frame, estimate);
    const bool comparable = baseline && frame->line == LINE_RUNNING && isfinite(estimate->value - estimate->measured);
    NoveltySight sight = {0};
    if (comparable)
        sight = (NoveltySight){baseline->experience, baseline->wide, baseline_familiarity(baseline), 0, false};
    if (comparable && !current && sight.familiarity < NOVEL)
        compare_with_old(&watch->course, estimate);
    if (comparable && current && watch->limits.threshold > 0)
        judge(watch, estimate, &sight);
    else
        alert_report(watch->drift, watch->monitor->now, CONDITION_UNKNOWN, NAN);
    novelty_watch_tick(&watch->novelty, watch->monitor, estimate, comparable && current ? &sight : NULL);
    limit_watch_tick(&watch->limit, watch->monitor, frame, estimate);

    const bool drifting = alert_is_open(watch->drift) || watch->inside.tripped;
    course_tick(&watch->course,
                (CourseTick){.usable = usable,
                             .unfamiliar = sight.familiarity != FAMILIAR,
                             .healthy = !drifting && cusum_evidence(&watch->inside, &watch->limits) < HEALTHY_EVIDENCE,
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
    const Baseline *baseline = watch->course.baseline;
    estimate->value = estimate->low = estimate->high = NAN;
    if (!course_is_current(&watch->course)) {
        estimate->state = STATE_LEARNING;
        baseline_explain_wait(watch, estimate->reason, sizeof estimate->reason);
        return;
    }
    expect(baseline, frame, estimate);
    if (isnan(estimate->value))
        set_state(estimate, STATE_NO_DATA, "an input is missing");
    else if (baseline_familiarity(baseline) != FAMILIAR)
        set_state(estimate, STATE_DEGRADED, "the conditions are outside the baseline");
    else
        set_state(estimate, STATE_OK, "");
}

static void status(const void *self, json_t *object) {
    const BaselineWatch *watch = self;
    const Baseline *baseline = watch->course.baseline;
    const bool estimates = baseline && !isnan(watch->monitor->estimate.value);
    json_object_set_new(object, "influences",
                        estimates ? baseline_influences(baseline, watch->monitor->config, &watch->monitor->frame)
                                  : json_array());
    json_object_set_new(object, "baseline", baseline_summary(watch));
}

static json_t *explain(const MonitorConfig *config, const ModelSet *set, const Frame *frame) {
    AUTO(Dataset) columns = baseline_rows_create(config, 0);
    AUTO(Baseline) baseline = baseline_create((ModelSet *)set, columns);
    json_t *members = json_array();
    baseline_expect(baseline, frame->features, baseline_product_code(frame));
    for (size_t m = 0; m < set->members.count; m++)
        json_array_append_new(members, json_pack("{ss so}", "name", method_name(model_method(set->members.items[m])),
                                                 "estimate", json_from_number(baseline_member_says(baseline, m))));
    return json_pack("{so so}", "members", members, "influences", baseline_influences(baseline, config, frame));
}

static void frames(void *self, const FrameJob *job) {
    course_frames(&((BaselineWatch *)self)->course, job);
}

static void history_changed(void *self) {
    course_history_changed(&((BaselineWatch *)self)->course);
}

static Status request(void *self, const json_t *asked, json_t *reply, Error *error) {
    return baseline_request(self, asked, reply, error);
}

static Lags lags_of(const ModelSet *set) {
    (void)set;
    return (Lags){0};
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
                                       .what_if = what_if,
                                       .train = baseline_train,
                                       .lags_of = lags_of,
                                       .explain = explain};
