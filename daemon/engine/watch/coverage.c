#include "daemon/engine/watch/coverage.h"

#include <math.h>

#include "daemon/engine/signals/dependencies.h"

/* Short gaps are part of normal running. The hold is also at least a few ticks. */
static const Duration LONGEST_BLIND = 30 * MINUTE;
enum { BLIND_TICKS = 6 };

CoverageWatch coverage_watch_start(const Monitor *monitor, bool replayed) {
    Alert *alert = alert_for(monitor->alerts, ALERT_UNGUARDED, SUBJECT_MONITOR, monitor->config->name);
    return (CoverageWatch){alert, 0, replayed};
}

static void report(const CoverageWatch *watch, const Monitor *monitor, const char *product, const char *cause,
                   const char *detail) {
    if (alert_wants_details(watch->alert, monitor->now)) {
        AUTO_FREE char *text = text_format("%s%s", cause, detail);
        alert_describe(watch->alert, monitor->now, &(AlertDetails){text, product, NAN, NAN, 0, 0});
    }
    alert_report(watch->alert, monitor->now, CONDITION_PRESENT, NAN);
}

static bool inputs_have_an_alert(const Monitor *monitor) {
    AUTO_FREE bool *tags = NEW(bool, monitor->site->tags.count);
    mark_monitor_tags(monitor->site, monitor->config, tags);
    mark_source_tags(monitor->site, tags);
    return alerts_on_tags(monitor->alerts, tags);
}

/* A machine's record often leaves out the times that it stood. Live, a `link` alert tells of such silence. */
static bool is_gap_in_record(const CoverageWatch *watch, const Monitor *monitor) {
    bool silent = watch->replayed && monitor->config->kind == MONITOR_MEASURED && isnan(monitor->frame.measured);
    for (size_t i = 0; silent && i < monitor->config->inputs.count; i++)
        silent = isnan(monitor->frame.features[i]);
    return silent;
}

void coverage_watch_tick(CoverageWatch *watch, const Monitor *monitor, const Estimate *estimate) {
    const MonitorConfig *config = monitor->config;
    const Frame *frame = &monitor->frame;
    const bool lacks_data =
        estimate->state == STATE_NO_DATA || (config->kind == MONITOR_MEASURED && isnan(frame->measured));
    const bool lacks_product = config->limits.products.count && !*frame->product;
    const bool blind = lacks_data || lacks_product;
    if (frame->line == LINE_STOPPED) {
        alert_report(watch->alert, monitor->now, CONDITION_SUSPENDED, NAN);
        return;
    }
    if (monitor->withheld || frame->line == LINE_SETTLING) {
        alert_report(watch->alert, monitor->now, CONDITION_UNKNOWN, NAN);
        return;
    }
    watch->blind = blind && !is_gap_in_record(watch, monitor) ? watch->blind + config->period : 0;
    /* Once a minute, as it takes a pass over all tags. */
    if (blind && watch->blind % MINUTE < config->period && inputs_have_an_alert(monitor))
        watch->blind = 0;
    const char *limitless = blind ? NULL : config_unguarded(monitor->site, config, frame->product);
    if (watch->blind >= MAX(LONGEST_BLIND, BLIND_TICKS * config->period))
        report(watch, monitor, NULL,
               lacks_data ? "nothing is judged: " : "the product is not known, nor are its limits",
               lacks_data ? estimate->reason : "");
    else if (limitless)
        report(watch, monitor, frame->product, "this product ", limitless);
    else if (monitor->model && !monitor->models && !blind)
        report(watch, monitor, NULL,
               "its models no longer apply, as its inputs or their history changed: ", estimate->reason);
    else if (monitor->model && config->kind == MONITOR_LAB && estimate->state == STATE_LEARNING)
        report(watch, monitor, NULL, "what its models learnt from is excluded or withdrawn: ", estimate->reason);
    else if (monitor->unlearnt && !blind)
        report(watch, monitor, NULL, "until more lab results come, its models cannot see a fault in ",
               monitor->unlearnt);
    else
        alert_report(watch->alert, monitor->now, blind ? CONDITION_UNKNOWN : CONDITION_ABSENT, NAN);
}
