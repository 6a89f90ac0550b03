#include "daemon/engine/watch/novelty.h"

#include <math.h>

#include "daemon/engine/watch/guesses.h"
#include "daemon/engine/watch/words.h"

/* Brief excursions are part of normal running. The hold is also at least a few ticks. */
static const Duration HOLD = 30 * MINUTE;
enum { HOLD_TICKS = 3, MOST_HOLDS = 3, URGENCY = 3 };

/* A measured target's novelty lingers through a day, so that each cold night is not a new alert. */
enum { LINGERING = 16 };

NoveltyWatch novelty_watch_start(const Monitor *monitor, const json_t *saved) {
    return (NoveltyWatch){alert_for(monitor->alerts, ALERT_NOVELTY, SUBJECT_MONITOR, monitor->config->name),
                          json_get_integer(saved, "outside", 0), json_get_integer(saved, "since", 0),
                          json_get_flag(saved, "lasting")};
}

json_t *novelty_watch_save(const NoveltyWatch *watch) {
    return json_pack("{sI sI sb}", "outside", (json_int_t)watch->outside, "since", (json_int_t)watch->since, "lasting",
                     watch->lasting);
}

void novelty_watch_relent(NoveltyWatch *watch) {
    watch->outside = 0;
    watch->lasting = false;
}

static char *novelty_text(const Monitor *monitor, const NoveltySight *sight, double *value) {
    if (sight->nameless)
        return text_copy("an input of no known effect reads far outside its range (`millwatch status` has it)");
    const NovelColumn novel =
        experience_novel_column(sight->experience, sight->suspects ? sight->suspects : sight->row);
    if (novel.column >= monitor->config->inputs.count)
        return text_copy("this product is new to the models");
    const char *name = plain_name(monitor, monitor->config->inputs.items[novel.column].name);
    *value = sight->row[novel.column];
    if (*value >= novel.low && *value <= novel.high)
        return text_format("%s at %s is new in this combination of inputs", name, number_rounded(*value, 3).text);
    return text_format("%s is %s, and the models know only %s to %s", name, number_rounded(*value, 3).text,
                       number_rounded(novel.low, 3).text, number_rounded(novel.high, 3).text);
}

static void describe(const NoveltyWatch *watch, const Monitor *monitor, const Estimate *estimate,
                     const NoveltySight *sight) {
    double value = NAN;
    AUTO_FREE char *novel = novelty_text(monitor, sight, &value);
    const char *meaning = monitor->config->kind == MONITOR_LAB ? "trust the estimate less until lab results cover this"
                          : sight->unexplained_since
                              ? "the measurement is off too, but that cannot be called drift here"
                              : "drift cannot be judged until the baseline covers this";
    AUTO_FREE char *text = text_format("outside experience: %s; %s", novel, meaning);
    const Time since = sight->unexplained_since ? sight->unexplained_since : watch->since;
    alert_describe(watch->alert, monitor->now,
                   &(AlertDetails){text, estimate->product, value, NAN, estimate->model, since});
}

static void count_time(NoveltyWatch *watch, const Monitor *monitor, const NoveltySight *sight) {
    const bool outside = sight->familiarity >= NOVEL;
    const Duration period = monitor->config->period, hold = MAX(HOLD, HOLD_TICKS * period);
    const bool lingers = watch->lasting && monitor->config->kind == MONITOR_MEASURED;
    if (outside && watch->outside == 0)
        watch->since = monitor->now;
    watch->outside += outside ? period * (sight->urgent ? URGENCY : 1) : -period / (lingers ? LINGERING : 1);
    watch->outside = CLAMP(watch->outside, 0, MOST_HOLDS * hold);
    watch->lasting = watch->outside >= hold || (watch->lasting && watch->outside > 0);
}

void novelty_watch_tick(NoveltyWatch *watch, const Monitor *monitor, const Estimate *estimate,
                        const NoveltySight *sight) {
    if (!sight) {
        alert_report(watch->alert, monitor->now, CONDITION_UNKNOWN, NAN);
        return;
    }
    count_time(watch, monitor, sight);
    const bool present = watch->lasting || sight->familiarity == WILDLY_NOVEL || sight->unexplained_since ||
                         (sight->familiarity == NOVEL && alert_is_open(watch->alert));
    if (present && sight->familiarity != FAMILIAR && alert_wants_details(watch->alert, monitor->now))
        describe(watch, monitor, estimate, sight);
    alert_report(watch->alert, monitor->now, condition_on_inputs(monitor, sight->row, present), NAN);
}
