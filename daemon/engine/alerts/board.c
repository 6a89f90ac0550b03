/* The board as a whole: what it keeps across a restart, and what it shows. */
#include "daemon/engine/alerts/board.h"

static json_t *save_alert(const Alert *alert) {
    return json_pack("{si si so si si sI sI sI sI si so so so so so si si}", "kind", alert->kind, "type",
                     alert->subject_type, "subject", json_from_text(alert->subject), "phase", alert->phase, "condition",
                     alert->condition, "reported", (json_int_t)alert->reported, "progress", (json_int_t)alert->progress,
                     "since", (json_int_t)alert->since, "closed", (json_int_t)alert->closed, "repeats", alert->repeats,
                     "acknowledged_by", json_from_text(alert->acknowledged_by), "text", json_from_text(alert->text),
                     "product", json_from_text(alert->product), "value", json_from_number(alert->value), "limit",
                     json_from_number(alert->limit), "model", alert->model, "urgency", alert->urgency);
}

static json_t *save_shelf(const Shelf *shelf) {
    return json_pack("{so so so si sI sI}", "subject", json_from_text(shelf->subject), "reason",
                     json_from_text(shelf->reason), "author", json_from_text(shelf->author), "kind", shelf->kind,
                     "from", (json_int_t)shelf->from, "until", (json_int_t)shelf->until);
}

json_t *alerts_save(const AlertBoard *board) {
    json_t *alerts = json_array(), *shelves = json_array();
    for (size_t i = 0; i < board->alerts.count; i++) {
        const Alert *alert = board->alerts.items[i];
        if (alert_is_open(alert) || alert->due < NEVER || alert->progress > 0 || board->now - alert->closed < DAY)
            json_array_append_new(alerts, save_alert(alert));
    }
    for (size_t i = 0; i < board->shelves.count; i++)
        json_array_append_new(shelves, save_shelf(&board->shelves.items[i]));
    return json_pack("{sI so so so}", "now", (json_int_t)board->now, "alerts", alerts, "shelves", shelves, "links",
                     json_deep_copy(board->link_troubles));
}

static const char *saved_text(const json_t *saved, const char *key) {
    const char *text = json_get_text(saved, key);
    return text ? text : "";
}

static int saved_choice(const json_t *saved, const char *key, int last) {
    const int64_t choice = json_get_integer(saved, key, 0);
    return (int)CLAMP(choice, 0, last);
}

static bool is_still_watched(const Alert *alert) {
    const Config *config = alert->board->config;
    if (alert->subject_type == SUBJECT_TAG)
        return config_find_tag(config, alert->subject) != NONE;
    if (alert->subject_type == SUBJECT_LINK)
        return alert->link != NULL;
    if (alert->subject_type != SUBJECT_MONITOR)
        return true;
    const size_t monitor = config_find_monitor(config, alert->subject);
    const bool needs_lab = alert->kind == ALERT_LAB || alert->kind == ALERT_MODEL || alert->kind == ALERT_QUALITY;
    return monitor != NONE && (!needs_lab || config->monitors.items[monitor].kind == MONITOR_LAB);
}

/* The time that the service was away counts towards no delay. */
static void restore_alert(AlertBoard *board, const json_t *saved, Duration away) {
    Alert *alert = alert_for(board, (AlertKind)saved_choice(saved, "kind", ALERT_KIND_COUNT - 1),
                             (SubjectType)saved_choice(saved, "type", SUBJECT_SYSTEM), saved_text(saved, "subject"));
    alert_describe(alert, NO_TIME,
                   &(AlertDetails){.text = saved_text(saved, "text"),
                                   .product = saved_text(saved, "product"),
                                   .value = json_get_number(saved, "value"),
                                   .limit = json_get_number(saved, "limit"),
                                   .model = saved_choice(saved, "model", INT32_MAX)});
    alert->phase = (AlertPhase)saved_choice(saved, "phase", PHASE_SUSPENDED);
    alert->condition = (Condition)saved_choice(saved, "condition", CONDITION_SUSPENDED);
    alert->reported = json_get_integer(saved, "reported", board->now - away) + away;
    alert->progress = json_get_integer(saved, "progress", 0);
    alert->since = json_get_integer(saved, "since", board->now);
    alert->closed = json_get_integer(saved, "closed", NO_TIME);
    alert->repeats = saved_choice(saved, "repeats", MOST_REPEATS);
    alert->urgency = saved_choice(saved, "urgency", PRIORITY_CRITICAL);
    alert->acknowledged_by = text_copy(json_get_text(saved, "acknowledged_by"));
    alert_schedule(alert);
    alert->due = MAX(alert->due, board->now);
}

static void restore_shelf(AlertBoard *board, const json_t *saved) {
    const Time until = json_get_integer(saved, "until", NO_TIME);
    PUSH(board->shelves, (Shelf){.subject = text_copy(saved_text(saved, "subject")),
                                 .reason = text_copy(saved_text(saved, "reason")),
                                 .author = text_copy(saved_text(saved, "author")),
                                 .kind = (AlertKind)saved_choice(saved, "kind", ALERT_KIND_COUNT),
                                 .from = json_get_integer(saved, "from", board->now),
                                 .until = MAX(until, board->now)});
}

AlertBoard *alerts_create(const Config *config, const json_t *saved, Time now, AlertSink *sink, void *sink_context) {
    AlertBoard *board = NEW(AlertBoard, 1);
    *board = (AlertBoard){.config = config,
                          .sink = sink,
                          .sink_context = sink_context,
                          .now = now,
                          .next_due = NEVER,
                          .subjects = name_index_create(),
                          .link_troubles = json_object()};
    size_t index = 0;
    const char *name = NULL;
    json_t *item = NULL;
    json_object_foreach (json_object_get(saved, "links"), name, item) {
        if (link_of_subject(config, name) != NONE)
            json_object_set_new(board->link_troubles, name, json_deep_copy(item));
    }
    board->inherited = json_copy(board->link_troubles);
    json_array_foreach (json_object_get(saved, "shelves"), index, item) {
        restore_shelf(board, item);
    }
    json_array_foreach (json_object_get(saved, "alerts"), index, item) {
        restore_alert(board, item, now - json_get_integer(saved, "now", now));
    }
    for (size_t i = 0; i < board->alerts.count; i++)
        if (!is_still_watched(board->alerts.items[i]))
            alert_end(board->alerts.items[i], now, "it is no longer in the config");
    board_schedule(board);
    return board;
}

void alerts_destroy(AlertBoard *board) {
    if (!board)
        return;
    for (size_t i = 0; i < board->alerts.count; i++) {
        Alert *alert = board->alerts.items[i];
        free(alert->subject);
        free(alert->acknowledged_by);
        free(alert->text);
        free(alert->product);
        free(alert);
    }
    for (size_t i = 0; i < board->shelves.count; i++)
        shelf_free(&board->shelves.items[i]);
    name_index_destroy(board->subjects);
    free(board->alerts.items);
    free(board->shelves.items);
    json_decref(board->link_troubles);
    json_decref(board->inherited);
    free(board);
}

static json_t *show_alert(const Alert *alert) {
    AUTO_FREE char *message = alert_message(alert);
    AlertEvent event = alert_as_event(alert, alert->since, CHANGE_RAISED);
    event.message = message;
    json_t *shown = alert_event_to_json(&event);
    json_object_del(shown, "time");
    json_object_del(shown, "event");
    json_object_del(shown, "author");
    const Shelf *shelf = shelf_over(alert);
    json_object_set_new(shown, "line", json_from_text(alert->line));
    json_object_set_new(shown, "finding", json_from_text(alert->text));
    json_object_set_new(shown, "action", json_from_text(alert->settings->action));
    json_object_set_new(shown, "recovering", json_boolean(alert->recovering || alert->condition == CONDITION_ABSENT));
    json_object_set_new(shown, "acknowledged", json_boolean(alert->acknowledged_by));
    json_object_set_new(shown, "acknowledged_by", json_from_text(alert->acknowledged_by));
    json_object_set_new(shown, "shelved_until", json_from_time(shelf ? shelf->until : NO_TIME));
    json_object_set_new(shown, "shelved_reason", json_from_text(shelf ? shelf->reason : NULL));
    return shown;
}

/* The most urgent first. */
static json_t *show_phase(const AlertBoard *board, AlertPhase phase) {
    json_t *shown = json_array();
    for (Priority priority = PRIORITY_CRITICAL; priority >= PRIORITY_LOW; priority--)
        for (size_t i = 0; i < board->alerts.count; i++) {
            const Alert *alert = board->alerts.items[i];
            if (alert->phase == phase && alert_as_event(alert, board->now, CHANGE_RAISED).priority == priority)
                json_array_append_new(shown, show_alert(alert));
        }
    return shown;
}

size_t alerts_raised(const AlertBoard *board) {
    size_t count = 0;
    for (size_t i = 0; i < board->alerts.count; i++)
        count += board->alerts.items[i]->phase == PHASE_RAISED;
    return count;
}

/* Tags from files that fail together have one alert, which names no device. */
static bool concerns(const Alert *alert, const bool *tags) {
    const Config *config = alert->board->config;
    if (alert->subject_type == SUBJECT_TAG)
        return tags[config_find_tag(config, alert->subject)];
    return alert->subject_type != SUBJECT_LINK || device_gives_any(config, alert->subject, tags);
}

bool alerts_on_tags(const AlertBoard *board, const bool *tags) {
    for (size_t i = 0; i < board->alerts.count; i++) {
        const Alert *alert = board->alerts.items[i];
        if (alert->phase == PHASE_RAISED && (alert->kind == ALERT_LINK || alert->kind == ALERT_SENSOR) &&
            concerns(alert, tags))
            return true;
    }
    return false;
}

json_t *alerts_status(const AlertBoard *board) {
    return show_phase(board, PHASE_RAISED);
}

json_t *alerts_suspended(const AlertBoard *board) {
    return show_phase(board, PHASE_SUSPENDED);
}

json_t *alerts_shelves(const AlertBoard *board) {
    json_t *shown = json_array();
    for (size_t i = 0; i < board->shelves.count; i++) {
        const Shelf *shelf = &board->shelves.items[i];
        const char *kind = shelf->kind == ALERT_KIND_COUNT ? NULL : alert_kind_name(shelf->kind);
        json_array_append_new(shown, json_pack("{so so so so so}", "subject", json_from_text(shelf->subject), "kind",
                                               json_from_text(kind), "until", json_from_time(shelf->until), "reason",
                                               json_from_text(shelf->reason), "author", json_from_text(shelf->author)));
    }
    return shown;
}
