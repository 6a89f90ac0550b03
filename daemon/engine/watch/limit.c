#include "daemon/engine/watch/limit.h"

#include <math.h>

#include "daemon/engine/watch/guesses.h"
#include "daemon/engine/watch/words.h"
#include "models/detectors/risk.h"

/* A derived deadband is a quarter of the interval's deviation, or so many times the wander within an hour or so. */
static const double DEVIATIONS = 0.25, WANDERS = 3;
static const Duration LEVEL_MEMORY = 30 * MINUTE, WANDER_MEMORY = 12 * HOUR;

/* It lies between these fractions of the limit, and takes at most a quarter of the room between two limits. */
static const double NARROWEST = 0.005, WIDEST = 0.15;

/* Finding the causes takes a prediction for each input. They are kept this long, unless the estimate moves by this
 * share of its deviation. */
static const Duration LONGEST_BLAME = 20 * MINUTE;
static const double BLAME_DEVIATIONS = 0.5;

/* What is judged: an estimate with its interval, or a measurement with none. */
typedef struct {
    double value, low, high;
} Judged;

LimitWatch limit_watch_start(const Monitor *monitor, const json_t *saved) {
    LimitWatch watch = {.alert = alert_for(monitor->alerts, ALERT_LIMIT, SUBJECT_MONITOR, monitor->config->name),
                        .earlier = {INFINITY, -INFINITY},
                        .past_since = NEVER,
                        .level = json_get_number(saved, "level"),
                        .wander = fmax(json_get_number(saved, "wander"), 0)};
    const char *product = json_get_text(saved, "product");
    snprintf(watch.product, sizeof watch.product, "%s", product ? product : "");
    return watch;
}

void limit_watch_release(LimitWatch *watch) {
    free(TAKE(watch->blame));
}

json_t *limit_watch_save(const LimitWatch *watch) {
    return json_pack("{so so so}", "product", json_from_text(watch->product), "level", json_from_number(watch->level),
                     "wander", json_from_number(watch->wander));
}

static double nearer_limit(Range limits, double value) {
    return value - limits.low < limits.high - value ? limits.low : limits.high;
}

static double deadband(const LimitWatch *watch, const Monitor *monitor, Range limits, Judged judged) {
    if (!isnan(monitor->config->limits.deadband))
        return monitor->config->limits.deadband;
    const double size = fabs(nearer_limit(limits, judged.value));
    const double noise = fmax(DEVIATIONS * interval_deviation(judged.low, judged.high), WANDERS * watch->wander);
    return fmin(size > 0 ? CLAMP(noise, NARROWEST * size, WIDEST * size) : noise, (limits.high - limits.low) / 4);
}

static const char *blame_for(LimitWatch *watch, const Monitor *monitor, const Frame *frame, Judged judged, bool under) {
    if (watch->blame && monitor->now - watch->blamed < LONGEST_BLAME &&
        fabs(judged.value - watch->blamed_value) < BLAME_DEVIATIONS * interval_deviation(judged.low, judged.high))
        return watch->blame;
    AUTO(json_t) causes = attribution_causes(watch->attribution, frame, NULL);
    attribution_add_lasting(watch->attribution, frame, watch->shift, causes);
    free(watch->blame);
    watch->blame = causes_text(monitor, causes, under ? -1 : 1);
    watch->blamed = monitor->now;
    watch->blamed_value = judged.value;
    return watch->blame;
}

static char *estimate_text(const Monitor *monitor, const char *blame, Judged judged, double limit, bool under,
                           double risk) {
    if (isnan(judged.low))
        return text_format("estimate %s (no interval yet) is %s the limit of %s%s",
                           amount_text(monitor, judged.value).text, under ? "under" : "over", number_text(limit).text,
                           blame);
    return text_format("estimate %s (90%% interval %s to %s), a %.0f%% chance of being %s the limit of %s%s",
                       amount_text(monitor, judged.value).text, number_rounded(judged.low, 3).text,
                       number_rounded(judged.high, 3).text, 100 * risk, under ? "under" : "over",
                       number_text(limit).text, blame);
}

static char *measurement_text(const Monitor *monitor, const Estimate *estimate, double limit, bool under) {
    AUTO_FREE char *normal =
        isnan(estimate->value) || estimate->state == STATE_SETTLING
            ? text_copy("")
            : text_format("; normal in these conditions is %s", amount_text(monitor, estimate->value).text);
    return text_format("measured %s, %s the limit of %s%s", amount_text(monitor, estimate->measured).text,
                       under ? "under" : "over", number_text(limit).text, normal);
}

static void judge(LimitWatch *watch, const Monitor *monitor, const Frame *frame, const Estimate *estimate, Range limits,
                  Judged judged) {
    const double tolerated = monitor->config->limits.risk;
    const double risk = limit_risk(judged.value, judged.low, judged.high, limits.low, limits.high);
    bool present = risk > tolerated;
    if (!present || estimate->state != STATE_OK)
        free(TAKE(watch->blame));
    if (present && alert_wants_details(watch->alert, monitor->now)) {
        const double limit = nearer_limit(limits, judged.value);
        const bool under = limit == limits.low;
        AUTO_FREE char *text =
            monitor->config->kind == MONITOR_LAB
                ? estimate_text(monitor, blame_for(watch, monitor, frame, judged, under), judged, limit, under, risk)
                : measurement_text(monitor, estimate, limit, under);
        alert_describe(watch->alert, monitor->now,
                       &(AlertDetails){text, watch->product, judged.value, limit, estimate->model, 0});
    } else if (!present && alert_is_open(watch->alert)) {
        const double band = deadband(watch, monitor, limits, judged);
        present = limit_risk(judged.value, judged.low, judged.high, limits.low + band, limits.high - band) > tolerated;
    }
    /* While a question is open, the measurement and the limit may be in different units. */
    const Condition measured = present ? CONDITION_PRESENT : monitor->withheld ? CONDITION_UNKNOWN : CONDITION_ABSENT;
    alert_report(watch->alert, monitor->now,
                 monitor->config->kind == MONITOR_LAB ? condition_on_inputs(monitor, frame->features, present)
                                                      : measured,
                 judged.value);
}

static void follow_product(LimitWatch *watch, const Monitor *monitor, const char *product) {
    if (!*product || text_equal(product, watch->product))
        return;
    if (*watch->product) {
        AUTO_FREE char *why = text_format("the product changed to %s", product);
        alert_end(watch->alert, monitor->now, why);
        watch->earlier = config_limits(monitor->config, watch->product);
    }
    snprintf(watch->product, sizeof watch->product, "%s", product);
    watch->level = NAN;
    free(TAKE(watch->blame));
}

static void follow_wander(LimitWatch *watch, double value, Duration period) {
    if (isnan(watch->level))
        watch->level = value;
    watch->wander += (fabs(value - watch->level) - watch->wander) * fmin((double)period / (double)WANDER_MEMORY, 0.02);
    watch->level += (value - watch->level) * fmin((double)period / (double)LEVEL_MEMORY, 0.5);
}

/* Those that hold while the line stands or settles. After a product change a measurement may still suit the old one. */
static Range limits_at_rest(const LimitWatch *watch, const MonitorConfig *config, Range limits) {
    const LimitsWhile applies = config->kind == MONITOR_LAB ? WHILE_RUNNING : config->limits.applies;
    return (Range){applies == WHILE_ALWAYS ? fmin(limits.low, watch->earlier.low) : -INFINITY,
                   applies != WHILE_RUNNING ? fmax(limits.high, watch->earlier.high) : INFINITY};
}

static void tick_at_rest(LimitWatch *watch, const Monitor *monitor, const Frame *frame, const Estimate *estimate,
                         Range limits, Judged judged) {
    const Range held = limits_at_rest(watch, monitor->config, limits);
    const bool past = judged.value < held.low || judged.value > held.high;
    const bool stands = alert_is_open(watch->alert) &&
                        (alert_limit(watch->alert) == held.low || alert_limit(watch->alert) == held.high);
    watch->past_since = past ? MIN(watch->past_since, monitor->now) : NEVER;
    if (!isnan(judged.value) && (stands || monitor->now - watch->past_since >= monitor->config->limits.inrush))
        judge(watch, monitor, frame, estimate, held, judged);
    else
        alert_report(watch->alert, monitor->now,
                     frame->line == LINE_STOPPED && !stands ? CONDITION_SUSPENDED : CONDITION_UNKNOWN, NAN);
}

void limit_watch_tick(LimitWatch *watch, const Monitor *monitor, const Frame *frame, const Estimate *estimate) {
    follow_product(watch, monitor, estimate->product);
    const Range limits = config_limits(monitor->config, watch->product);
    if (!range_is_bounded(limits)) {
        alert_end(watch->alert, monitor->now, "there is no limit any more");
        return;
    }
    const Judged judged = monitor->config->kind == MONITOR_LAB
                              ? (Judged){estimate->value, estimate->low, estimate->high}
                              : (Judged){estimate->measured, NAN, NAN};
    if (frame->line != LINE_RUNNING) {
        tick_at_rest(watch, monitor, frame, estimate, limits, judged);
        return;
    }
    watch->earlier = limits;
    watch->past_since = NEVER;
    if (isnan(judged.value)) {
        alert_report(watch->alert, monitor->now, CONDITION_UNKNOWN, NAN);
        return;
    }
    follow_wander(watch, judged.value, monitor->config->period);
    judge(watch, monitor, frame, estimate, limits, judged);
}
