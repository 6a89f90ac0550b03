/* `millwatch baseline` and `millwatch retrain` for a measured target. */
#include <math.h>

#include "daemon/engine/baseline/state.h"

static const char *state_of(const Course *course) {
    if (course->learning)
        return "learning";
    return course_is_current(course) ? "learnt" : "awaiting_approval";
}

json_t *baseline_summary(const BaselineWatch *watch) {
    const Course *course = &watch->course;
    const bool judges = course_is_current(course) && watch->limits.threshold > 0;
    return json_pack("{ss so so so so so so so}", "state", state_of(course), "from", json_from_time(course->span.from),
                     "to", json_from_time(course->span.to), "progress",
                     json_real(course->learning ? course_progress(course) : 1), "before_percent",
                     json_from_number(comparison_percent(course->before)), "after_percent",
                     json_from_number(comparison_percent(course->after)), "now_percent",
                     json_from_number(judges ? comparison_percent(watch->recent) : (double)NAN), "evidence",
                     json_from_number(judges ? cusum_evidence(&watch->inside, &watch->limits) : (double)NAN));
}

void baseline_explain_wait(const BaselineWatch *watch, char *reason, size_t size) {
    const Course *course = &watch->course;
    if (!course->learning)
        snprintf(reason, size, "the new baseline is not in use yet: it awaits approval, or the old one is pinned");
    else if (course->obstacle)
        snprintf(reason, size, "cannot learn the baseline: %s", course->obstacle);
    else
        snprintf(reason, size, "learning the baseline: %d%%", (int)(100 * course_progress(course)));
}

static ShortText percent_text(Comparison comparison) {
    const double percent = comparison_percent(comparison);
    ShortText text = {"not known yet"};
    if (!isnan(percent))
        snprintf(text.text, sizeof text.text, "%.1f%% %s", fabs(percent), percent < 0 ? "below" : "above");
    return text;
}

static char *standing_text(const BaselineWatch *watch) {
    const Course *course = &watch->course;
    if (course->learning || !course_is_current(course)) {
        char reason[200];
        baseline_explain_wait(watch, reason, sizeof reason);
        return text_copy(reason);
    }
    return text_format("baseline of %s to %s; against it the measurement is now %s", time_local(course->span.from).text,
                       time_local(course->span.to).text, percent_text(watch->recent).text);
}

static char *before_and_after(const Course *course) {
    if (course->before.expected == 0 && course->after.expected == 0)
        return text_copy("");
    return text_format(". Against the previous baseline: before, %s; after, %s", percent_text(course->before).text,
                       percent_text(course->after).text);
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
    AUTO_FREE char *change = before_and_after(&watch->course);
    return answer(watch, reply, text_format("%s%s", standing, change));
}

static Status check_span(const Monitor *monitor, Span span, Error *error) {
    if (span.from >= span.to)
        return refuse(error, "%s: the period must start before it ends", monitor->config->name);
    if (span.to < NEVER && span.to - span.from < BASELINE_FEWEST_ROWS * monitor->config->period)
        return refuse(error, "%s: the period must last at least %s", monitor->config->name,
                      duration_text(BASELINE_FEWEST_ROWS * monitor->config->period).text);
    return OK;
}

static Status start(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error) {
    const Monitor *monitor = watch->monitor;
    const Duration learn = monitor->config->baseline.learn;
    const Time to = json_get_integer(request, "to", NEVER);
    const Span span = {json_get_integer(request, "from", to <= monitor->now ? to - learn : monitor->now), to};
    TRY(check_span(monitor, span, error));
    course_begin(&watch->course, span, watch->recent);
    baseline_watch_reset(watch);
    AUTO_FREE char *until = span.to < NEVER ? text_format("to %s", time_local(span.to).text)
                                            : text_format("for %s of running", duration_text(learn).text);
    AUTO_FREE char *change = span.from < monitor->now ? text_copy("") : before_and_after(&watch->course);
    return answer(watch, reply,
                  text_format("learning a new baseline from %s %s; drift is not judged until then%s",
                              time_local(span.from).text, until, change));
}

static Status check_idle(const BaselineWatch *watch, Error *error) {
    const char *name = watch->monitor->config->name;
    if (watch->course.learning)
        return refuse(error, "%s is still learning its baseline", name);
    if (watch->course.fetching || watch->monitor->training)
        return refuse(error, "%s is being trained; try again in a moment", name);
    return OK;
}

static Status extend(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error) {
    const Monitor *monitor = watch->monitor;
    TRY(check_idle(watch, error));
    if (!course_is_current(&watch->course) || !watch->course.baseline->calibrated)
        return refuse(error, "%s has no baseline in use to extend", monitor->config->name);
    if (alert_is_open(watch->drift) && !json_object_get(request, "from"))
        return refuse(error,
                      "%s has a drift alert, and extending now would learn the fault; give a period known to be "
                      "healthy, or start a new baseline after the repair",
                      monitor->config->name);
    const Time to = MIN(json_get_integer(request, "to", monitor->now), monitor->now);
    const Span span = {json_get_integer(request, "from", to - monitor->config->baseline.learn), to};
    TRY(check_span(monitor, span, error));
    watch->extending = true;
    course_extend(&watch->course, span);
    return answer(watch, reply,
                  text_format("adding the conditions of %s to %s that the baseline lacks", time_local(span.from).text,
                              time_local(span.to).text));
}

static Status retrain(BaselineWatch *watch, json_t *reply, Error *error) {
    TRY(check_idle(watch, error));
    course_relearn(&watch->course);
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
