/* `millwatch baseline` and `millwatch retrain` for a measured target. */
#include <math.h>

#include "daemon/engine/baseline/state.h"

static const char *state_of(const BaselineLearner *learner) {
    if (learner->phase != BASELINE_LEARNT)
        return "learning";
    return learner_is_current(learner) ? "learnt" : "awaiting_approval";
}

json_t *baseline_summary(const BaselineWatch *watch) {
    const BaselineLearner *learner = &watch->learner;
    const bool judges = learner_is_current(learner) && watch->limits.threshold > 0;
    return json_pack("{ss so so so so so so so}", "state", state_of(learner), "from",
                     json_from_time(learner->period.from), "to", json_from_time(learner->period.to), "progress",
                     json_real(learner->phase != BASELINE_LEARNT ? learner_progress(learner) : 1), "before_percent",
                     json_from_number(comparison_percent(learner->before)), "after_percent",
                     json_from_number(comparison_percent(learner->after)), "now_percent",
                     json_from_number(judges ? comparison_percent(watch->recent) : (double)NAN), "evidence",
                     json_from_number(judges ? cusum_evidence(&watch->inside, &watch->limits) : (double)NAN));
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

static char *standing_text(const BaselineWatch *watch) {
    const BaselineLearner *learner = &watch->learner;
    if (learner->phase != BASELINE_LEARNT || !learner_is_current(learner)) {
        char reason[200];
        baseline_explain_wait(watch, reason, sizeof reason);
        return text_copy(reason);
    }
    return text_format("baseline of %s to %s; against it the measurement is now %s",
                       time_local(learner->period.from).text, time_local(learner->period.to).text,
                       percent_text(watch->recent).text);
}

static char *before_and_after(const BaselineLearner *learner) {
    if (learner->before.expected == 0 && learner->after.expected == 0)
        return text_copy("");
    return text_format(". Against the previous baseline: before, %s; after, %s", percent_text(learner->before).text,
                       percent_text(learner->after).text);
}

static Status answer(const BaselineWatch *watch, json_t *reply, char *text) {
    AUTO_FREE char *message = text_format("%s: %s", watch->monitor->config->name, text);
    free(text);
    json_object_set_new(reply, "message", json_from_text(message));
    json_object_set_new(reply, "baseline", baseline_summary(watch));
    return OK;
}

static Status show(const BaselineWatch *watch, json_t *reply) {
    AUTO_FREE char *standing = standing_text(watch);
    AUTO_FREE char *change = before_and_after(&watch->learner);
    return answer(watch, reply, text_format("%s%s", standing, change));
}

static Status check_period(const Monitor *monitor, TimeRange period, Error *error) {
    if (period.from >= period.to)
        return refuse(error, "%s: the period must start before it ends", monitor->config->name);
    if (period.to < NEVER && period.to - period.from < FEWEST_FIXED_ROWS * monitor->config->period)
        return refuse(error, "%s: the period must last at least %s", monitor->config->name,
                      duration_text(FEWEST_FIXED_ROWS * monitor->config->period).text);
    return OK;
}

static Status start(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error) {
    const Monitor *monitor = watch->monitor;
    const Duration learn = monitor->config->baseline.learn;
    const Time to = json_get_integer(request, "to", NEVER);
    const TimeRange period = {json_get_integer(request, "from", to <= monitor->now ? to - learn : monitor->now), to};
    TRY(check_period(monitor, period, error));
    learner_begin(&watch->learner, period, watch->recent);
    baseline_watch_reset(watch);
    AUTO_FREE char *until = period.to < NEVER ? text_format("to %s", time_local(period.to).text)
                                              : text_format("for %s of running", duration_text(learn).text);
    AUTO_FREE char *change = period.from < monitor->now ? text_copy("") : before_and_after(&watch->learner);
    return answer(watch, reply,
                  text_format("learning a new baseline from %s %s; drift is not judged until then%s",
                              time_local(period.from).text, until, change));
}

static Status check_idle(const BaselineWatch *watch, Error *error) {
    const char *name = watch->monitor->config->name;
    if (watch->learner.phase != BASELINE_LEARNT)
        return refuse(error, "%s is still learning its baseline", name);
    if (watch->learner.job != JOB_NONE || watch->monitor->training)
        return refuse(error, "%s is being trained; try again in a moment", name);
    return OK;
}

static Status extend(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error) {
    const Monitor *monitor = watch->monitor;
    TRY(check_idle(watch, error));
    if (!learner_is_current(&watch->learner) || !baseline_is_calibrated(watch->learner.baseline))
        return refuse(error, "%s has no baseline in use to extend", monitor->config->name);
    if (alert_is_open(watch->drift) && !json_object_get(request, "from"))
        return refuse(error,
                      "%s has a drift alert, and extending now would learn the fault; give a period known to be "
                      "healthy, or start a new baseline after the repair",
                      monitor->config->name);
    const Time to = MIN(json_get_integer(request, "to", monitor->now), monitor->now);
    const TimeRange period = {json_get_integer(request, "from", to - monitor->config->baseline.learn), to};
    TRY(check_period(monitor, period, error));
    learner_extend(&watch->learner, period);
    return answer(watch, reply,
                  text_format("adding the conditions of %s to %s that the baseline lacks", time_local(period.from).text,
                              time_local(period.to).text));
}

static Status retrain(BaselineWatch *watch, json_t *reply, Error *error) {
    TRY(check_idle(watch, error));
    learner_relearn(&watch->learner);
    return answer(watch, reply, text_copy("retraining on the baseline's own period and what was added to it"));
}

Status baseline_request(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error) {
    const char *action = json_get_text(request, "action");
    if (text_equal(json_get_text(request, "command"), "retrain"))
        return retrain(watch, reply, error);
    if (text_equal(action, "show"))
        return show(watch, reply);
    if (!text_equal(action, "start") && !text_equal(action, "extend"))
        return refuse(error, "a baseline can be shown, started or extended, not '%s'", action ? action : "");
    if (watch->monitor->pinned)
        return refuse(error, "the models of %s are pinned; unpin them first", watch->monitor->config->name);
    return (text_equal(action, "start") ? start : extend)(watch, request, reply, error);
}
