#include "daemon/engine/alerts/event.h"

static const struct {
    const char *name, *message_id;
} KINDS[ALERT_KIND_COUNT] = {
    [ALERT_LIMIT] = {"limit", "f03400a280714c15bf4a83b1a1f93471"},
    [ALERT_DRIFT] = {"drift", "e61c3e77fabd4f679067a67918c51b1f"},
    [ALERT_MODEL] = {"model", "3b8bd486babb40458675f9356c42fbe7"},
    [ALERT_NOVELTY] = {"novelty", "8ca7c8128e5b4e8c8418924d8b1b48ed"},
    [ALERT_SENSOR] = {"sensor", "5f152266b97c41d4ba91fab6ef371c84"},
    [ALERT_LINK] = {"link", "70d3e5e2ab664b678d01cd65d3376078"},
    [ALERT_LAB] = {"lab", "44fa5352e1234f57a4072a2e74f0621b"},
    [ALERT_SYSTEM] = {"system", "a89de72ced404fb1b7b1dadbc8c2894b"},
    [ALERT_UNGUARDED] = {"unguarded", "c4b17f2e96d8430fa5e30b7d1c68e952"},
    [ALERT_QUALITY] = {"quality", "6d0e8b7a52c94f1d9a3e47b5c28f60d1"},
};

const char *alert_kind_name(AlertKind kind) {
    return KINDS[kind].name;
}

AlertKind alert_kind_named(const char *name) {
    AlertKind kind = 0;
    while (kind < ALERT_KIND_COUNT && !text_equal(name, KINDS[kind].name))
        kind++;
    return kind;
}

const char *alert_message_id(AlertKind kind) {
    return KINDS[kind].message_id;
}

const char *alert_change_name(AlertChange change) {
    static const char *const names[] = {"raised",       "cleared", "ended",     "suspended", "resumed",
                                        "acknowledged", "shelved", "unshelved", "escalated", "recovering"};
    return names[change];
}

const char *subject_type_name(SubjectType type) {
    static const char *const names[] = {"monitor", "tag", "link", "line", "system"};
    return names[type];
}

const char *priority_name(Priority priority) {
    static const char *const names[] = {"by kind", "low", "medium", "high", "critical"};
    return names[priority];
}

json_t *alert_event_to_json(const AlertEvent *event) {
    json_t *json = json_object();
    json_object_set_new(json, "time", json_from_time(event->time));
    json_object_set_new(json, "kind", json_string(alert_kind_name(event->kind)));
    json_object_set_new(json, "subject", json_from_text(event->subject));
    json_object_set_new(json, "subject_type", json_string(subject_type_name(event->subject_type)));
    json_object_set_new(json, "event", json_string(alert_change_name(event->change)));
    json_object_set_new(json, "since", json_from_time(event->since));
    json_object_set_new(json, "priority", json_string(priority_name(event->priority)));
    json_object_set_new(json, "shelved", json_boolean(event->shelved));
    json_object_set_new(json, "value", json_from_number(event->value));
    json_object_set_new(json, "limit", json_from_number(event->limit));
    json_object_set_new(json, "model", event->model ? json_integer(event->model) : json_null());
    json_object_set_new(json, "product", json_from_filled_text(event->product));
    json_object_set_new(json, "message", json_from_text(event->message));
    json_object_set_new(json, "author", json_from_filled_text(event->author));
    return json;
}
