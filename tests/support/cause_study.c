#include "tests/support/cause_study.h"

#include <math.h>

#include "tests/support/alert_log.h"

static PressSettings settings_of(CauseStudy study, Time onset) {
    const Fault fault = {.from = onset, .until = onset + study.length};
    PressSettings settings = {.seed = study.seed, .start = SIMULATED_START, .changing_hardener = true};
    settings.glue_loss = settings.wet_core = settings.hardener_loss = fault;
    const bool both = study.cause == CAUSE_WET_AND_HARDENER;
    settings.glue_loss.size = study.cause == CAUSE_GLUE ? 0.2 * study.size : 0;
    settings.wet_core.size = study.cause == CAUSE_WET || both ? 0.3 * study.size : 0;
    settings.hardener_loss.size = study.cause == CAUSE_HARDENER || both ? 0.4 * study.size : 0;
    return settings;
}

/* `text` starts with the name, or is NULL if none was given. */
static void score(Score *score, KnownCause cause, const char *text) {
    score->all++;
    if (text && cause == CAUSE_GLUE)
        score->right += text_starts_with(text, "core_resin");
    else if (text)
        score->right += (cause != CAUSE_HARDENER && text_starts_with(text, "moisture")) ||
                        (cause != CAUSE_WET && text_starts_with(text, "hardener"));
}

static const char *text_after(const char *text, const char *words) {
    const char *found = text ? strstr(text, words) : NULL;
    return found ? found + strlen(words) : NULL;
}

static void score_status(Score *hours, KnownCause cause, Playback *playback) {
    if (engine_estimate(playback_engine(playback), 0)->state > STATE_DEGRADED)
        return;
    AUTO(json_t) status = engine_status(playback_engine(playback));
    const json_t *causes =
        json_object_get(json_object_get(json_object_get(status, "monitors"), "internal_bond"), "influences");
    size_t first = 0;
    while (json_get_number(json_array_get(causes, first), "effect") > 0)
        first++;
    score(hours, cause, json_get_text(json_array_get(causes, first), "input"));
}

CauseOutcome study_cause(CauseStudy study) {
    const Time onset = SIMULATED_START + study.history, repair = onset + study.length;
    AUTO_LOG log = {0};
    AUTO(Config) config = press_example_with_hardener(MINUTE);
    AUTO(Press) press = press_create(settings_of(study, onset));
    AUTO(Playback) playback = alert_log_playback(&log, config);
    CauseOutcome outcome = {.clear_hours = INFINITY};
    double sums[2] = {0}, counts[2] = {0};
    Time now = SIMULATED_START;
    for (; now < repair; now += MINUTE) {
        const PressReading *reading = feed_press(playback, config, press, now);
        if (!isnan(reading->bond)) {
            sums[now > onset] += reading->bond / reading->product->usual_bond;
            counts[now > onset]++;
        }
        if (now > onset && now % HOUR == 0)
            score_status(&outcome.hours, study.cause, playback);
    }
    outcome.fall = sums[0] / counts[0] - sums[1] / counts[1];
    outcome.drift_hours = alert_log_hours(&log, ALERT_DRIFT, onset);
    for (const AlertEvent *event = log.events.items; event < log.events.items + log.events.count; event++) {
        if (event->change != CHANGE_RAISED || event->time < onset + 20 * MINUTE)
            continue;
        if (event->kind == ALERT_LIMIT || event->kind == ALERT_DRIFT)
            score(&outcome.alerts, study.cause, text_after(text_after(event->message, "; lowered "), " by "));
        if (event->kind == ALERT_NOVELTY)
            score(&outcome.novelties, study.cause, text_after(event->message, "outside experience: "));
    }
    for (; now < repair + 3 * DAY && alert_log_open(&log, ALERT_DRIFT); now += MINUTE)
        feed_press(playback, config, press, now);
    if (!alert_log_open(&log, ALERT_DRIFT))
        outcome.clear_hours = (double)(now - repair) / (double)HOUR;
    return outcome;
}
