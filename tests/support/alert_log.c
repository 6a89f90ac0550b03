#include "tests/support/alert_log.h"

#include <math.h>

#include "models/statistics.h"

void alert_log_clear(AlertLog *log) {
    for (size_t i = 0; i < log->events.count; i++) {
        free((char *)log->events.items[i].subject);
        free((char *)log->events.items[i].message);
    }
    free(log->events.items);
    free(log->rounds.items);
    *log = (AlertLog){0};
}

static bool was_open(const AlertLog *log, const AlertEvent *event) {
    for (size_t i = log->events.count; i-- > 0;) {
        const AlertEvent *earlier = &log->events.items[i];
        if (earlier->kind == event->kind && text_equal(earlier->subject, event->subject) &&
            earlier->change <= CHANGE_ENDED)
            return earlier->change == CHANGE_RAISED;
    }
    return false;
}

void alert_log_add(void *context, const AlertEvent *event) {
    AlertLog *log = context;
    const bool in_order = log->events.count == 0 || log->events.items[log->events.count - 1].time <= event->time;
    const bool allowed = event->change >= CHANGE_SHELVED || was_open(log, event) == (event->change != CHANGE_RAISED);
    if (getenv("MILLWATCH_SHOW") || !allowed || !in_order)
        fprintf(stderr, "%s %s %s: %s\n", time_iso(event->time).text, alert_kind_name(event->kind),
                alert_change_name(event->change), event->message);
    if (!allowed || !in_order)
        abort();
    AlertEvent copy = *event;
    copy.subject = text_copy(event->subject);
    copy.message = text_copy(event->message);
    copy.product = copy.author = "";
    PUSH(log->events, copy);
}

static void add_round(void *context, size_t monitor, const Round *round, ModelSet *set) {
    (void)monitor, (void)set;
    if (getenv("MILLWATCH_SHOW"))
        fprintf(stderr, "%s round %s, %zu rows, error %.3g to %.3g: %s\n", time_iso(round->time).text,
                verdict_name(round->verdict), round->rows, round->error_before, round->error_after, round->reason);
    PUSH(((AlertLog *)context)->rounds, *round);
}

Playback *alert_log_playback(AlertLog *log, const Config *config) {
    Playback *playback = NULL;
    Error error;
    if (playback_create(config, &(PlaybackOptions){.context = log, .alerted = alert_log_add, .reviewed = add_round},
                        &playback, &error) != OK) {
        fputs(error.message, stderr);
        abort();
    }
    return playback;
}

static bool matches(const AlertEvent *event, AlertKind kind, AlertChange change) {
    return event->change == change && (kind == ALERT_KIND_COUNT || event->kind == kind);
}

size_t alert_log_count(const AlertLog *log, AlertKind kind, AlertChange change) {
    size_t count = 0;
    for (size_t i = 0; i < log->events.count; i++)
        count += matches(&log->events.items[i], kind, change);
    return count;
}

const AlertEvent *alert_log_find(const AlertLog *log, AlertKind kind, AlertChange change, Time from) {
    for (size_t i = 0; i < log->events.count; i++)
        if (log->events.items[i].time >= from && matches(&log->events.items[i], kind, change))
            return &log->events.items[i];
    return NULL;
}

double alert_log_hours(const AlertLog *log, AlertKind kind, Time from) {
    const AlertEvent *raised = alert_log_find(log, kind, CHANGE_RAISED, from);
    return raised ? (double)(raised->time - from) / (double)HOUR : (double)INFINITY;
}

size_t alert_log_open(const AlertLog *log, AlertKind kind) {
    return alert_log_count(log, kind, CHANGE_RAISED) - alert_log_count(log, kind, CHANGE_CLEARED) -
           alert_log_count(log, kind, CHANGE_ENDED);
}

void print_delays(const char *title, const double *hours, size_t count) {
    AUTO_FREE double *caught = NEW(double, count);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(hours[i]))
            caught[found++] = hours[i];
    printf("%s: caught for %zu of %zu seeds, in a median %.1f h, at worst %.1f h\n", title, found, count,
           median_of(caught, found), quantile_of(caught, found, 1));
}

uint64_t seed_count(uint64_t few, uint64_t many) {
    return getenv("MILLWATCH_LONG") ? many : few;
}
