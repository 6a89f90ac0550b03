/* `millwatch baseline` and `millwatch retrain` for a measured target. */
#include "daemon/engine/baseline/fleet.h"
#include "daemon/engine/baseline/state.h"

static Status answer(const BaselineWatch *watch, json_t *reply, char *text) {
    AUTO_FREE char *message = text_format("%s: %s", watch->monitor->config->name, text);
    free(text);
    json_object_set_new(reply, "message", json_from_text(message));
    json_object_set_new(reply, "baseline", baseline_summary(watch));
    return OK;
}

static Status show(const BaselineWatch *watch, json_t *reply) {
    json_object_set_new(reply, "trend", long_trend_points_shown(watch->trend));
    json_object_set_new(reply, "episodes", long_trend_episodes_shown(watch->trend));
    return answer(watch, reply, baseline_report(watch));
}

static Status close_episode(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error) {
    static const char *const meanings[CLOSINGS] = {
        [CLOSED_REPAIRED] = "its time is never learnt, and the machine is judged as before it",
        [CLOSED_BENIGN] = "what it showed is normal from now on, and stays in the long trend",
        [CLOSED_SENSOR] = "its time is never learnt, and leaves the long trend"};
    const char *given = json_get_text(request, "as"), *author = json_get_text(request, "author");
    Closing closing = CLOSED_REPAIRED;
    while (closing <= CLOSED_SENSOR && !text_equal(closing_name(closing), given))
        closing++;
    if (closing > CLOSED_SENSOR)
        return refuse(error, "an episode is closed as repaired, benign or sensor, not '%s'", given ? given : "");
    if (!watch->episode.sign)
        return refuse(error, "%s has no open episode", json_get_text(request, "subject"));
    drift_close(watch, closing);
    if (closing != CLOSED_BENIGN)
        watch->recent = (Comparison){0};
    AUTO_FREE char *why = text_format("closed as %s%s%s", closing == CLOSED_SENSOR ? "a sensor's fault" : given,
                                      author ? " by " : "", author ? author : "");
    const size_t left = fleet_episode_closed(watch, why);
    return answer(watch, reply,
                  text_format("episode %s: %s%s", why, meanings[closing],
                              left ? ". The alert stands for other signals of this machine" : ""));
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
    AUTO_FREE char *change = period.from < monitor->now ? text_copy("") : baseline_before_and_after(&watch->learner);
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
    if (watch->episode.sign && !json_object_get(request, "from"))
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
    if (text_equal(action, "close"))
        return close_episode(watch, request, reply, error);
    if (!text_equal(action, "start") && !text_equal(action, "extend"))
        return refuse(error, "a baseline can be shown, started or extended, and an episode closed, not '%s'",
                      action ? action : "");
    if (watch->monitor->pinned)
        return refuse(error, "the models of %s are pinned; unpin them first", watch->monitor->config->name);
    return (text_equal(action, "start") ? start : extend)(watch, request, reply, error);
}
