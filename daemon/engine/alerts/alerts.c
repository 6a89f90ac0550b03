/* An alert's life: from reported conditions, through the delays, to events. */
#include "daemon/engine/alerts/board.h"

#include <math.h>

/* While a condition is in doubt, progress through a delay is lost at this fraction of the pace that it was made. */
enum { DRAIN_DIVISOR = 4 };

/* A fault that keeps coming back within the window has its off delay doubled each further time, up to the window.
 * A limit that is passed again within so many off delays holds for that long. */
enum { FREE_REPEATS = 3, LIMIT_HOLD_DELAYS = 15 };
static const Duration CHATTER_WINDOW = HOUR;

static const struct {
    Priority priority;
    bool immediate;    /* it reports a fact, which waiting would not make surer */
    bool intermittent; /* a fault that comes and goes is still a fault */
} KIND_RULES[ALERT_KIND_COUNT] = {
    [ALERT_LIMIT] = {PRIORITY_HIGH, false, false},       [ALERT_DRIFT] = {PRIORITY_MEDIUM, false, false},
    [ALERT_MODEL] = {PRIORITY_MEDIUM, true, false},      [ALERT_NOVELTY] = {PRIORITY_LOW, false, false},
    [ALERT_SENSOR] = {PRIORITY_MEDIUM, false, true},     [ALERT_LINK] = {PRIORITY_HIGH, false, true},
    [ALERT_LAB] = {PRIORITY_MEDIUM, true, false},        [ALERT_SYSTEM] = {PRIORITY_HIGH, true, true},
    [ALERT_UNGUARDED] = {PRIORITY_MEDIUM, false, false}, [ALERT_QUALITY] = {PRIORITY_MEDIUM, true, false},
};

static void locate(Alert *alert) {
    const Config *config = alert->board->config;
    size_t line = NONE, link = NONE, index = NONE;
    alert->settings = &config->alerts;
    if (alert->subject_type == SUBJECT_MONITOR && (index = config_find_monitor(config, alert->subject)) != NONE) {
        line = config->monitors.items[index].line;
        alert->settings = &config->monitors.items[index].alerts;
    } else if (alert->subject_type == SUBJECT_TAG && (index = config_find_tag(config, alert->subject)) != NONE) {
        line = config->tags.items[index].line;
    } else if (alert->subject_type == SUBJECT_LINK) {
        link = link_of_subject(config, alert->subject);
        line = line_of_device(config, alert->subject);
    }
    alert->line = line == NONE ? NULL : config->lines.items[line].name;
    alert->link = link == NONE ? NULL : config->links.items[link].name;
}

static Alert *latest_named(const AlertBoard *board, const char *subject) {
    const size_t place = name_index_find(board->subjects, subject);
    return place == NONE ? NULL : board->alerts.items[place];
}

Alert *alert_find(const AlertBoard *board, AlertKind kind, SubjectType type, const char *subject) {
    Alert *alert = latest_named(board, subject);
    while (alert && (alert->kind != kind || alert->subject_type != type))
        alert = alert->namesake;
    return alert;
}

Alert *alert_for(AlertBoard *board, AlertKind kind, SubjectType type, const char *subject) {
    Alert *alert = alert_find(board, kind, type, subject);
    if (alert)
        return alert;
    alert = NEW(Alert, 1);
    *alert = (Alert){.board = board,
                     .kind = kind,
                     .subject_type = type,
                     .subject = text_copy(subject),
                     .namesake = latest_named(board, subject),
                     .reported = board->now,
                     .longest_delay = NEVER,
                     .due = NEVER,
                     .since = NO_TIME,
                     .closed = NO_TIME,
                     .text = text_copy(""),
                     .product = text_copy(""),
                     .value = NAN,
                     .limit = NAN,
                     .described = NO_TIME};
    locate(alert);
    name_index_set(board->subjects, alert->subject, board->alerts.count);
    PUSH(board->alerts, alert);
    return alert;
}

/* "press1, internal_bond, product P2-18". A subject such as cv01.power already names its line. */
static char *place_of(const Alert *alert) {
    const size_t length = alert->line ? strlen(alert->line) : 0;
    const bool with_line =
        length && !(strncmp(alert->subject, alert->line, length) == 0 && alert->subject[length] == '.');
    return text_format("%s%s%s%s%s", with_line ? alert->line : "", with_line ? ", " : "", alert->subject,
                       *alert->product ? ", product " : "", alert->product);
}

char *alert_message(const Alert *alert) {
    AUTO_FREE char *place = place_of(alert);
    const char *action = alert->settings->action;
    return text_format("%s: %s. Since %s.%s%s", place, alert->text, time_local(alert->since).text,
                       action ? " Action: " : "", action ? action : "");
}

AlertEvent alert_as_event(const Alert *alert, Time now, AlertChange change) {
    const Priority chosen = alert->settings->priority;
    const int usual = (int)(chosen == PRIORITY_BY_KIND ? KIND_RULES[alert->kind].priority : chosen);
    return (AlertEvent){.time = now,
                        .since = alert->since,
                        .kind = alert->kind,
                        .change = change,
                        .subject_type = alert->subject_type,
                        .priority = (Priority)MIN(usual + alert->urgency, (int)PRIORITY_CRITICAL),
                        .shelved = shelf_over(alert) != NULL,
                        .value = alert->value,
                        .limit = alert->limit,
                        .model = alert->model,
                        .subject = alert->subject,
                        .product = alert->product,
                        .message = "",
                        .author = ""};
}

void alert_announce(const Alert *alert, Time now, AlertChange change, const char *author, const char *remark) {
    const bool calls = change_calls_for_attention(change);
    AUTO_FREE char *start = calls ? alert_message(alert) : place_of(alert);
    AUTO_FREE char *message = calls ? text_format("%s%s%s", start, *remark ? " " : "", remark)
                                    : text_format("%s: %s alert %s", start, alert_kind_name(alert->kind), remark);
    AlertEvent event = alert_as_event(alert, now, change);
    event.message = message;
    event.author = author;
    alert->board->sink(alert->board->sink_context, &event);
}

static Duration on_delay(const Alert *alert) {
    return KIND_RULES[alert->kind].immediate ? 0 : MIN(alert->settings->on_delay, alert->longest_delay);
}

static Duration off_delay(const Alert *alert) {
    const Duration delay = MIN(alert->settings->off_delay, alert->longest_delay);
    if (alert->kind == ALERT_LIMIT && alert->repeats > 0)
        return LIMIT_HOLD_DELAYS * delay;
    if (!KIND_RULES[alert->kind].intermittent)
        return KIND_RULES[alert->kind].immediate ? 0 : delay;
    if (alert->repeats <= FREE_REPEATS || delay >= CHATTER_WINDOW)
        return delay;
    return MIN(MAX(delay, SECOND) << (alert->repeats - FREE_REPEATS), CHATTER_WINDOW);
}

static bool is_rising(const Alert *alert) {
    return alert->condition == CONDITION_PRESENT && alert->phase != PHASE_RAISED;
}

static bool is_falling(const Alert *alert) {
    return alert->condition == CONDITION_ABSENT && alert->phase != PHASE_QUIET;
}

/* Brings `progress` up to `now`, under the condition that has held since the last report. */
static void catch_up(Alert *alert, Time now) {
    const Duration passed = MAX(now - alert->reported, 0);
    const bool in_doubt = alert->condition == CONDITION_UNKNOWN ||
                          (alert->condition == CONDITION_ABSENT && KIND_RULES[alert->kind].intermittent);
    if (is_rising(alert) || is_falling(alert))
        alert->progress += passed;
    else
        alert->progress = in_doubt ? MAX(alert->progress - passed / DRAIN_DIVISOR, 0) : 0;
    alert->reported = now;
}

void board_schedule(AlertBoard *board) {
    board->next_due = NEVER;
    for (size_t i = 0; i < board->alerts.count; i++)
        board->next_due = MIN(board->next_due, board->alerts.items[i]->due);
    for (size_t i = 0; i < board->shelves.count; i++)
        board->next_due = MIN(board->next_due, board->shelves.items[i].until);
}

void alert_schedule(Alert *alert) {
    const Time before = alert->due;
    alert->due = NEVER;
    if (is_rising(alert) || is_falling(alert))
        alert->due = alert->reported + MAX((is_rising(alert) ? on_delay : off_delay)(alert)-alert->progress, 0);
    if (alert->due <= alert->board->next_due)
        alert->board->next_due = alert->due;
    else if (before == alert->board->next_due)
        board_schedule(alert->board);
}

static void enter(Alert *alert, Time now, AlertPhase phase) {
    alert->phase = phase;
    alert->reported = now;
    alert->progress = 0;
    if (phase == PHASE_QUIET) {
        alert->closed = now;
        free(TAKE(alert->acknowledged_by));
    }
    alert_schedule(alert);
}

static void finish_delay(Alert *alert, Time now) {
    if (is_falling(alert)) {
        enter(alert, now, PHASE_QUIET);
        AUTO_FREE char *remark = text_format("cleared after %s", duration_text(now - alert->since).text);
        alert_announce(alert, now, CHANGE_CLEARED, "", remark);
    } else if (alert->phase == PHASE_SUSPENDED) {
        enter(alert, now, PHASE_RAISED);
        alert_announce(alert, now, CHANGE_RESUMED, "", "It was suspended during a stop.");
    } else {
        const Duration window =
            alert->kind == ALERT_LIMIT ? LIMIT_HOLD_DELAYS * alert->settings->off_delay : CHATTER_WINDOW;
        alert->repeats = now - alert->closed < window ? MIN(alert->repeats + 1, MOST_REPEATS) : 0;
        enter(alert, now, PHASE_RAISED);
        const bool chatters = off_delay(alert) > alert->settings->off_delay;
        AUTO_FREE char *remark = text_format("It comes and goes, so it now clears only after %s without trouble.",
                                             duration_text(off_delay(alert)).text);
        alert_announce(alert, now, CHANGE_RAISED, "", chatters ? remark : "");
    }
}

/* A detector's onset may lie before the report. It cannot lie before the last closing. */
static void date_onset(Alert *alert, Time now) {
    if (alert->onset > 0)
        alert->since = CLAMP(alert->onset, alert->closed, now);
    else if (alert->progress == 0)
        alert->since = now;
    if (alert->onset > 0)
        alert->progress = now - alert->since;
}

void alert_report(Alert *alert, Time now, Condition condition, double value) {
    alert->board->now = MAX(alert->board->now, now);
    if (!isnan(value))
        alert->value = value;
    if (condition == alert->condition)
        return;
    if (alert->due < now)
        finish_delay(alert, alert->due);
    catch_up(alert, now);
    alert->condition = condition;
    if (alert->phase == PHASE_SUSPENDED)
        alert->progress = 0;
    if (condition == CONDITION_PRESENT && alert->phase == PHASE_QUIET)
        date_onset(alert, now);
    alert_schedule(alert);
    if (condition == CONDITION_SUSPENDED && alert->phase == PHASE_RAISED) {
        enter(alert, now, PHASE_SUSPENDED);
        alert_announce(alert, now, CHANGE_SUSPENDED, "", "suspended while the line is stopped");
    } else if (alert->due <= now) {
        finish_delay(alert, now);
    }
}

bool alert_wants_details(const Alert *alert, Time now) {
    if (alert->phase != PHASE_RAISED)
        return true;
    return now - alert->described >= CLAMP((now - alert->since) / 20, SECOND, 10 * MINUTE);
}

void alert_describe(Alert *alert, Time now, const AlertDetails *details) {
    free(alert->text);
    free(alert->product);
    alert->text = text_copy(details->text);
    alert->product = text_copy(details->product ? details->product : "");
    alert->value = details->value;
    alert->limit = details->limit;
    alert->model = details->model;
    alert->onset = details->since;
    alert->described = now;
}

void alert_grade(Alert *alert, int urgency, bool recovering) {
    alert->urgency = urgency;
    alert->recovering = recovering;
}

void alert_tell(Alert *alert, Time now, AlertChange change) {
    AUTO_FREE char *remark =
        change == CHANGE_ESCALATED ? text_copy("It has grown worse.") : text_format("is recovering: %s", alert->text);
    if (change == CHANGE_ESCALATED)
        free(TAKE(alert->acknowledged_by));
    alert_announce(alert, now, change, "", remark);
}

void alert_hasten(Alert *alert, Duration longest) {
    alert->longest_delay = alert->settings->delays_given ? NEVER : longest;
}

void alert_end(Alert *alert, Time now, const char *why) {
    const bool was_open = alert_is_open(alert);
    alert->condition = CONDITION_UNKNOWN;
    alert->progress = 0;
    if (!was_open) {
        alert_schedule(alert);
        return;
    }
    enter(alert, now, PHASE_QUIET);
    AUTO_FREE char *remark = text_format("ended after %s: %s", duration_text(now - alert->since).text, why);
    alert_announce(alert, now, CHANGE_ENDED, "", remark);
}

double alert_limit(const Alert *alert) {
    return alert->limit;
}

bool alert_is_pending(const Alert *alert) {
    return is_rising(alert);
}

Time alert_since(const Alert *alert) {
    return alert->since;
}

bool alert_is_open(const Alert *alert) {
    return alert->phase != PHASE_QUIET;
}

bool alert_is_acknowledged(const Alert *alert) {
    return alert->acknowledged_by != NULL;
}

Time alerts_next_due(const AlertBoard *board) {
    return board->next_due;
}

void alerts_advance(AlertBoard *board, Time now) {
    while (board->next_due <= now && board->next_due < NEVER) {
        const Time due = board->next_due;
        board->now = MAX(board->now, due);
        shelves_expire(board, due);
        for (size_t i = 0; i < board->alerts.count; i++)
            if (board->alerts.items[i]->due <= due)
                finish_delay(board->alerts.items[i], due);
    }
    board->now = MAX(board->now, now);
}

void alert_report_trouble(Alert *alert, Time now, const char *trouble) {
    if (trouble)
        alert_describe(alert, now, &(AlertDetails){.text = trouble, .value = NAN, .limit = NAN});
    alert_report(alert, now, trouble ? CONDITION_PRESENT : CONDITION_ABSENT, NAN);
}

void alerts_system(AlertBoard *board, Time now, const char *subject, const char *trouble) {
    alert_report_trouble(alert_for(board, ALERT_SYSTEM, SUBJECT_SYSTEM, subject), now, trouble);
}
