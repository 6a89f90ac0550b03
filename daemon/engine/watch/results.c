#include "daemon/engine/watch/results.h"

#include <math.h>

#include "daemon/engine/watch/failures.h"
#include "daemon/engine/watch/quality.h"
#include "daemon/engine/watch/words.h"
#include "models/detectors/disagreement.h"
#include "models/statistics.h"

/* Of the tolerated false alerts, for each of the two residuals. Lab residuals are not quite independent, so this is far
 * less than their share. */
static const double BUDGET_SHARE = 0.025;

/* No lab repeats itself more closely than this fraction of a value. */
static const double LEAST_SCATTER = 0.005;

/* A result is overdue after so many of the longer usual gaps, in running time. */
static const double OVERDUE_GAPS = 3, LONGER_GAP = 0.9;
static const Duration SOONEST_OVERDUE = HOUR;
enum { FEWEST_GAPS = 5 };

/* The models and the lab's pace are judged by the latest results alone. */
enum { RECENT_RESULTS = 200 };

typedef enum { CAUSE_PAST_LIMIT, CAUSE_HELD, CAUSE_OVERDUE, CAUSE_COUNT } Cause;

struct ResultWatch {
    const Monitor *monitor;
    Alert *model_alert, *lab_alert;
    bool disagrees, judged;
    Time newest;       /* the latest report */
    Duration waited;   /* running time since it */
    Duration patience; /* 0 if nothing is ever overdue */
    char *causes[CAUSE_COUNT];
    int told; /* a bit for each cause that the lab alert has named */
    FailureWatch failures;
    QualityWatch quality;
};

ResultWatch *result_watch_create(const Monitor *monitor, const json_t *saved) {
    ResultWatch *watch = NEW(ResultWatch, 1);
    *watch =
        (ResultWatch){.monitor = monitor,
                      .model_alert = alert_for(monitor->alerts, ALERT_MODEL, SUBJECT_MONITOR, monitor->config->name),
                      .lab_alert = alert_for(monitor->alerts, ALERT_LAB, SUBJECT_MONITOR, monitor->config->name),
                      .newest = json_get_integer(saved, "newest", NO_TIME),
                      .waited = json_get_integer(saved, "waited", 0),
                      .patience = monitor->config->lab.overdue_after,
                      .told = (int)json_get_integer(saved, "told", 0),
                      .failures = failure_watch_start(monitor, json_object_get(saved, "failures")),
                      .quality = quality_watch_start(monitor, json_object_get(saved, "quality"))};
    return watch;
}

void result_watch_destroy(ResultWatch *watch) {
    if (!watch)
        return;
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        free(watch->causes[i]);
    failure_watch_release(&watch->failures);
    quality_watch_release(&watch->quality);
    free(watch);
}

json_t *result_watch_save(const ResultWatch *watch) {
    return json_pack("{sI sI si so so}", "newest", (json_int_t)watch->newest, "waited", (json_int_t)watch->waited,
                     "told", watch->told, "failures", failure_watch_save(&watch->failures), "quality",
                     quality_watch_save(&watch->quality));
}

static void set_cause(ResultWatch *watch, Cause cause, char *text) {
    free(watch->causes[cause]);
    watch->causes[cause] = text;
}

/* A further cause ends the alert and raises it anew, so that an acknowledgement of the old one cannot hide it. */
static void report_lab(ResultWatch *watch) {
    const Time now = watch->monitor->now;
    AUTO_FREE char *text = NULL;
    int causes = 0;
    set_cause(watch, CAUSE_PAST_LIMIT, text_copy(failure_watch_text(&watch->failures)));
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (watch->causes[cause]) {
            text_append(&text, "; ", watch->causes[cause]);
            causes |= 1 << cause;
        }
    if (causes & ~watch->told)
        alert_end(watch->lab_alert, now, "there is a further reason for it");
    watch->told = causes;
    if (text)
        alert_describe(watch->lab_alert, now,
                       &(AlertDetails){.text = text, .value = watch->failures.value, .limit = watch->failures.limit});
    alert_report(watch->lab_alert, now, text ? CONDITION_PRESENT : CONDITION_ABSENT, NAN);
}

static void find_held(ResultWatch *watch, const WatchedResult *results, size_t count) {
    const WatchedResult *latest = NULL;
    size_t held = 0;
    for (size_t i = 0; i < count; i++)
        if (results[i].held) {
            latest = &results[i];
            held++;
        }
    AUTO_FREE char *others =
        held > 1 ? text_format(", as %s %zu more", held > 2 ? "are" : "is", held - 1) : text_copy("");
    set_cause(watch, CAUSE_HELD,
              latest ? text_format("result %lld (%s) is held for review%s: confirm, correct or withdraw it",
                                   (long long)latest->id, amount_text(watch->monitor, latest->value).text, others)
                     : NULL);
}

/* Results that are entered in a bunch still show their pace by when they were cut. */
static Duration longer_gap(const WatchedResult *results, size_t count) {
    double reported[RECENT_RESULTS], sampled[RECENT_RESULTS];
    if (count <= FEWEST_GAPS)
        return 0;
    for (size_t i = 1; i < count; i++) {
        reported[i - 1] = (double)(results[i].reported - results[i - 1].reported);
        sampled[i - 1] = fabs((double)(results[i].sampled - results[i - 1].sampled));
    }
    return (Duration)fmax(quantile_of(reported, count - 1, LONGER_GAP), median_of(sampled, count - 1));
}

static void find_overdue(ResultWatch *watch) {
    const bool overdue = watch->patience > 0 && watch->waited > watch->patience;
    set_cause(watch, CAUSE_OVERDUE,
              overdue ? text_format("a lab result is overdue: none in over %s of running",
                                    duration_text(watch->patience).text)
                      : NULL);
}

typedef struct {
    double corrected[RECENT_RESULTS], uncorrected[RECENT_RESULTS], deviations[RECENT_RESULTS], values[RECENT_RESULTS];
    Time sampled[RECENT_RESULTS];
    size_t count;
} Residuals;

static void gather(Residuals *residuals, const WatchedResult *results, size_t count) {
    for (const WatchedResult *result = results; result < results + count; result++) {
        if (result->held || isnan(result->estimate))
            continue;
        const size_t at = residuals->count++;
        residuals->corrected[at] = result->value - result->estimate;
        residuals->uncorrected[at] =
            result->value - (isnan(result->uncorrected) ? result->estimate : result->uncorrected);
        residuals->deviations[at] = result->deviation;
        residuals->values[at] = fabs(result->value);
        residuals->sampled[at] = result->sampled;
    }
}

static void judge_models(ResultWatch *watch, const WatchedResult *results, size_t count) {
    const Monitor *monitor = watch->monitor;
    Residuals residuals = {0};
    gather(&residuals, results, count);
    const Duration span = count > 1 ? results[count - 1].sampled - results[0].sampled : 0;
    const double months_each = fmax((double)span / (double)MAX(count, 1), (double)MINUTE) / (double)(30 * DAY);
    const double chance = BUDGET_SHARE * monitor->config->alerts.false_per_month * months_each;
    const double least = fmax(LEAST_SCATTER * median_of(residuals.values, residuals.count), 1e-12);
    const Disagreement before =
        disagreement_of(residuals.uncorrected, residuals.deviations, residuals.count, chance, least);
    const Disagreement after =
        disagreement_of(residuals.corrected, residuals.deviations, residuals.count, chance, least);
    const Disagreement *found = before.evidence >= after.evidence ? &before : &after;
    watch->disagrees = found->evidence > 1;
    if (watch->disagrees) {
        AUTO_FREE char *text = text_format(
            "the last %zu lab results are on average %s %s the models' estimates %s bias correction; look for a change "
            "that no sensor sees, or for a meter that reads wrong",
            found->count, amount_text(monitor, fabs(found->mean)).text, found->mean > 0 ? "above" : "below",
            found == &before ? "before" : "even after");
        alert_describe(watch->model_alert, monitor->now,
                       &(AlertDetails){text, NULL, found->mean, NAN, monitor->model,
                                       residuals.sampled[residuals.count - found->count]});
    }
    const bool present = watch->disagrees || (alert_is_open(watch->model_alert) && found->evidence > 0.25);
    alert_report(watch->model_alert, monitor->now, present ? CONDITION_PRESENT : CONDITION_ABSENT, NAN);
}

void result_watch_judge(ResultWatch *watch, const WatchedResult *results, size_t count) {
    if (alert_is_acknowledged(watch->lab_alert))
        failure_watch_acknowledge(&watch->failures);
    if (failure_watch_judge(&watch->failures, results, count))
        watch->told &= ~(1 << CAUSE_PAST_LIMIT);
    find_held(watch, results, count);
    quality_watch_judge(&watch->quality, results, count);
    if (count > RECENT_RESULTS) {
        results += count - RECENT_RESULTS;
        count = RECENT_RESULTS;
    }
    if (count > 0 && results[count - 1].reported > watch->newest) {
        watch->newest = results[count - 1].reported;
        watch->waited = 0;
    }
    const Duration gap = longer_gap(results, count), configured = watch->monitor->config->lab.overdue_after;
    watch->patience = configured || !gap ? configured : MAX((Duration)(OVERDUE_GAPS * (double)gap), SOONEST_OVERDUE);
    watch->judged = true;
    find_overdue(watch);
    report_lab(watch);
    judge_models(watch, results, count);
}

bool result_watch_disagrees(const ResultWatch *watch) {
    return watch->disagrees;
}

void result_watch_tick(ResultWatch *watch, bool running) {
    watch->waited += running ? watch->monitor->config->period : 0;
    if (watch->failures.open_text && alert_is_acknowledged(watch->lab_alert)) {
        failure_watch_acknowledge(&watch->failures);
        report_lab(watch);
    }
    const bool informed = watch->judged || watch->newest == NO_TIME;
    if (informed && watch->patience > 0 && watch->waited > watch->patience && !watch->causes[CAUSE_OVERDUE]) {
        find_overdue(watch);
        report_lab(watch);
    }
}
