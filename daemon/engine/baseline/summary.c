/* How a measured target stands, for `status` and `baseline`. */
#include <math.h>

#include "daemon/engine/baseline/fleet.h"
#include "daemon/engine/baseline/state.h"
#include "daemon/engine/watch/words.h"

/* A baseline that cannot find a shift of this share of the measurement, nor of its whole spread, is of no use. */
static const double USELESS_SHARE = 0.3;

static const char *state_of(const BaselineLearner *learner) {
    if (learner->phase != BASELINE_LEARNT)
        return "learning";
    return learner_is_current(learner) ? "learnt" : "awaiting_approval";
}

static bool judges(const BaselineWatch *watch) {
    return learner_is_current(&watch->learner) && reference_limits(watch->reference)->threshold > 0;
}

/* The step that trips the drift sum within a day of running, about one time in two. */
typedef struct {
    double amount, percent;
    bool useful;
} Reach;

static Reach reach_of(const BaselineWatch *watch) {
    const Measurements usual = reference_usual(watch->reference);
    const double least = drift_least_shift(watch, usual.mean);
    double amount = INFINITY;
    for (DriftSum sum = 0; sum < DRIFT_SUMS; sum++) {
        const CusumLimits limits = drift_limits(watch, sum, usual.mean, usual.scatter);
        amount =
            fmin(amount, fmax((limits.allowance + limits.threshold / duration_seconds(DAY)) * usual.scatter, least));
    }
    return (Reach){amount, 100 * amount / fabs(usual.mean),
                   !(amount > USELESS_SHARE * fabs(usual.mean) && amount > usual.spread)};
}

static json_t *reach_shown(const BaselineWatch *watch) {
    if (!judges(watch))
        return json_null();
    const Reach reach = reach_of(watch);
    return json_pack("{so so sb}", "amount", json_from_number(reach.amount), "percent", json_from_number(reach.percent),
                     "useful", reach.useful);
}

static const Suspects *suspects_of(const BaselineWatch *watch) {
    static const Suspects none;
    return watch->learner.baseline ? &watch->learner.baseline->set->period.suspects : &none;
}

static json_t *suspects_shown(const Suspects *suspects) {
    json_t *shown = json_array();
    for (const Suspect *suspect = suspects->listed; suspect < suspects->listed + suspects->count; suspect++)
        json_array_append_new(shown,
                              json_pack("{so so so}", "from", json_from_time(suspect->from), "to",
                                        json_from_time(suspect->to), "amount", json_from_number(suspect->amount)));
    return shown;
}

static json_t *unused_inputs(const BaselineWatch *watch) {
    const MonitorConfig *config = watch->monitor->config;
    json_t *names = json_array();
    for (size_t i = 0; i < config->inputs.count; i++)
        if (baseline_lacks_input(watch->learner.baseline, i))
            json_array_append_new(names, json_from_text(config->inputs.items[i].name));
    return names;
}

static json_t *episode_shown(const BaselineWatch *watch) {
    const Episode *episode = &watch->episode;
    if (!episode->sign)
        return json_null();
    AUTO_FREE char *text = drift_text(watch, true);
    return json_pack("{ss so ss so so si so}", "state", episode->recovering ? "recovering" : "open", "since",
                     json_from_time(episode->since), "direction", episode->sign > 0 ? "up" : "down", "amount",
                     json_from_number(departure_amount(drift_size(watch))), "percent",
                     json_from_number(departure_percent(drift_size(watch))), "urgency", episode->urgency, "finding",
                     json_from_text(text));
}

static TrendDays lately(const BaselineWatch *watch) {
    return long_trend_lately(watch->trend, judges(watch) ? watch->learner.period.from : NEVER);
}

json_t *baseline_summary(const BaselineWatch *watch) {
    const BaselineLearner *learner = &watch->learner;
    json_t *summary =
        json_pack("{ss so so so so so so so}", "state", state_of(learner), "from", json_from_time(learner->period.from),
                  "to", json_from_time(learner->period.to), "progress",
                  json_real(learner->phase != BASELINE_LEARNT ? learner_progress(learner) : 1), "before_percent",
                  json_from_number(comparison_percent(learner->before)), "after_percent",
                  json_from_number(comparison_percent(learner->after)), "now_percent",
                  json_from_number(judges(watch) ? comparison_percent(watch->recent) : (double)NAN), "evidence",
                  json_from_number(judges(watch) ? drift_evidence(watch) : (double)NAN));
    json_object_update_new(summary, json_pack("{so so so sf sf so so so}", "episode", episode_shown(watch),
                                              "trend_amount", json_from_number(long_trend_amount(lately(watch))),
                                              "trend_percent", json_from_number(long_trend_percent(lately(watch))),
                                              "accepted", reference_accepted(watch->reference), "recalibrated_s",
                                              duration_seconds(reference_learnt(watch->reference)), "finds",
                                              reach_shown(watch), "suspects", suspects_shown(suspects_of(watch)),
                                              "unused_inputs", unused_inputs(watch)));
    fleet_status(watch, summary);
    return summary;
}

void baseline_explain_wait(const BaselineWatch *watch, char *reason, size_t size) {
    const BaselineLearner *learner = &watch->learner;
    if (learner->phase == BASELINE_LEARNT)
        snprintf(reason, size, "the new baseline is not in use yet: it awaits approval, or the old one is pinned");
    else if (learner->obstacle)
        snprintf(reason, size, "cannot learn the baseline: %s", learner->obstacle);
    else
        snprintf(reason, size, "learning the baseline: %d%%", (int)(100 * learner_progress(learner)));
}

static ShortText percent_text(Comparison comparison) {
    const double percent = comparison_percent(comparison);
    ShortText text = {"not known yet"};
    if (!isnan(percent))
        snprintf(text.text, sizeof text.text, "%.1f%% %s", fabs(percent), percent < 0 ? "below" : "above");
    return text;
}

char *baseline_before_and_after(const BaselineLearner *learner) {
    if (learner->before.expected == 0 && learner->after.expected == 0)
        return text_copy("");
    return text_format(". Against the previous baseline: before, %s; after, %s", percent_text(learner->before).text,
                       percent_text(learner->after).text);
}

static void print_standing(const BaselineWatch *watch, FILE *stream) {
    const BaselineLearner *learner = &watch->learner;
    AUTO_FREE char *change = baseline_before_and_after(learner);
    char reason[200];
    baseline_explain_wait(watch, reason, sizeof reason);
    if (learner->phase != BASELINE_LEARNT || !learner_is_current(learner))
        fprintf(stream, "%s%s", reason, change);
    else
        fprintf(stream, "baseline of %s to %s; against it the measurement is now %s%s",
                time_local(learner->period.from).text, time_local(learner->period.to).text,
                percent_text(watch->recent).text, change);
}

static void print_departures(const BaselineWatch *watch, FILE *stream) {
    const Monitor *monitor = watch->monitor;
    const TrendDays week = lately(watch);
    AUTO_FREE char *size = size_text(monitor, long_trend_amount(week), long_trend_percent(week));
    AUTO_FREE char *episode = watch->episode.sign ? drift_text(watch, true) : NULL;
    if (week.seconds >= duration_seconds(DAY))
        fprintf(stream, "\n  Over the last %s of running: %s %s.",
                duration_text((Duration)(week.seconds * SECOND)).text, size,
                long_trend_amount(week) < 0 ? "below" : "above");
    if (reference_accepted(watch->reference) != 0)
        fprintf(stream, "\n  Accepted as benign: %s.", amount_text(monitor, reference_accepted(watch->reference)).text);
    if (episode)
        fprintf(stream, "\n  Episode since %s: %s.", time_local(watch->episode.since).text, episode);
}

static void print_reach(const BaselineWatch *watch, FILE *stream) {
    const Monitor *monitor = watch->monitor;
    const Reach reach = reach_of(watch);
    AUTO_FREE char *size = size_text(monitor, reach.amount, reach.percent);
    if (reach.useful)
        fprintf(stream, "\n  It can find %s within a day of running.", size);
    else
        fprintf(stream, "\n  It can find nothing useful, only %s or more: add the inputs that drive the target.", size);
    for (size_t i = 0; i < monitor->config->inputs.count; i++)
        if (baseline_lacks_input(watch->learner.baseline, i))
            fprintf(stream, "\n  %s has no history in the baseline's period, and is unused until a new one is started.",
                    monitor->config->inputs.items[i].name);
    const Suspects *suspects = suspects_of(watch);
    if (suspects->running)
        fprintf(stream, "\n  Left out of the baseline as suspect: %s.", duration_text(suspects->running).text);
    for (const Suspect *suspect = suspects->listed; suspect < suspects->listed + suspects->count; suspect++)
        fprintf(stream, "\n    %s to %s: %s %s", time_local(suspect->from).text, time_local(suspect->to).text,
                amount_text(monitor, fabs(suspect->amount)).text, suspect->amount < 0 ? "below" : "above");
}

char *baseline_brief(const BaselineWatch *watch) {
    if (watch->episode.sign)
        return drift_text(watch, false);
    if (judges(watch))
        return text_format("now %s; %.0f%% of the way to an alert", percent_text(watch->recent).text,
                           100 * fmin(drift_evidence(watch), 1));
    char reason[200];
    baseline_explain_wait(watch, reason, sizeof reason);
    return text_copy(reason);
}

char *baseline_report(const BaselineWatch *watch) {
    char *text = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&text, &size));
    print_standing(watch, stream);
    print_departures(watch, stream);
    if (judges(watch))
        print_reach(watch, stream);
    fclose(stream);
    return text;
}
