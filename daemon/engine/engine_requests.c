#include "daemon/engine/advice/advice.h"
#include "daemon/engine/baseline/fleet.h"
#include "daemon/engine/engine_state.h"

typedef Status Handler(Engine *engine, const json_t *request, json_t *reply, Error *error);

static Status find_monitor(const Engine *engine, const json_t *request, Monitor **monitor, Error *error) {
    const char *name = json_get_text(request, "monitor");
    const size_t index = name ? config_find_monitor(engine->config, name) : NONE;
    if (index == NONE)
        return refuse(error, "no monitor is called '%s'", name ? name : "");
    *monitor = engine_monitor(engine, index);
    return OK;
}

static Status handle_alert(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    return alerts_request(engine->alerts, engine->now, request, reply, error);
}

static Status handle_hold(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    return hold_list_request(engine->holds, engine->now, request, reply, error);
}

static Status find_working_monitor(const Engine *engine, const json_t *request, Monitor **monitor, Error *error) {
    TRY(find_monitor(engine, request, monitor, error));
    return (*monitor)->withheld ? refuse(error, "%s: %s", (*monitor)->config->name, (*monitor)->withheld) : OK;
}

static Status handle_retrain(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    Monitor *monitor = NULL;
    TRY(find_working_monitor(engine, request, &monitor, error));
    return monitor->policy->request(monitor->self, request, reply, error);
}

static Status handle_advise(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    const size_t count = engine->config->monitors.count;
    AUTO_FREE const Monitor **all = NEW(const Monitor *, count);
    for (size_t i = 0; i < count; i++)
        all[i] = engine_monitor(engine, i);
    const Monitor *first = first_property(engine->config, json_get_text(request, "monitor"), all);
    Monitor *named = NULL;
    if (!first)
        TRY(find_working_monitor(engine, request, &named, error));
    return advise(first ? first : named, all, count, request, reply, error);
}

static Status handle_pin(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    Monitor *monitor = NULL;
    TRY(find_monitor(engine, request, &monitor, error));
    const bool pin = text_equal(json_get_text(request, "command"), "pin");
    if (pin && !monitor->models)
        return refuse(error, "%s has no models to pin yet", monitor->config->name);
    monitor->pinned = pin;
    json_object_set_new(reply, "message",
                        pin ? json_sprintf("%s keeps model %d until unpinned", monitor->config->name, monitor->model)
                            : json_sprintf("%s accepts new models again", monitor->config->name));
    return OK;
}

static void tell_history_changed(const Engine *engine) {
    for (size_t i = 0; i < engine->config->monitors.count; i++) {
        const Monitor *monitor = engine_monitor(engine, i);
        monitor->policy->history_changed(monitor->self);
    }
}

static Status handle_refresh(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    (void)request, (void)error;
    tell_history_changed(engine);
    json_object_set_new(reply, "message", json_string("the monitors are reading their history again"));
    return OK;
}

static Status list_exclusions(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    return exclusions_request(engine->exclusions, engine->now, request, reply, error);
}

static Status handle_exclusion(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    TRY(exclusions_request(engine->exclusions, engine->now, request, reply, error));
    tell_history_changed(engine);
    return OK;
}

/* A monitor that refuses does not keep the rest of its line from acting. */
static Status baseline_of_line(Engine *engine, size_t line, const json_t *request, json_t *reply, Error *error) {
    AUTO(json_t) replies = json_object();
    AUTO_FREE char *messages = NULL;
    Status status = refuse(error, "%s has no monitor with a measured target", engine->config->lines.items[line].name);
    for (size_t i = 0; i < engine->config->monitors.count; i++) {
        const Monitor *monitor = engine_monitor(engine, i);
        if (monitor->config->line != line || monitor->config->kind == MONITOR_LAB)
            continue;
        json_t *own = json_object();
        json_object_set_new(replies, monitor->config->name, own);
        const bool acted = monitor->policy->request(monitor->self, request, own, error) == OK;
        if (acted)
            status = OK;
        else
            json_object_set_new(own, "message", json_from_text(error->message));
        if (acted || !text_equal(json_get_text(request, "action"), "close"))
            text_append(&messages, "\n", json_get_text(own, "message"));
    }
    json_object_set(reply, "monitors", replies);
    json_object_set_new(reply, "message", json_from_text(messages));
    return status;
}

static Status handle_baseline(Engine *engine, const json_t *request, json_t *reply, Error *error) {
    const char *given = json_get_text(request, "subject"), *subject = given ? given : "";
    if (!given && text_equal(json_get_text(request, "action"), "show"))
        return fleet_list(engine->fleet, reply, error);
    const size_t index = config_find_monitor(engine->config, subject), line = config_find_line(engine->config, subject);
    if (index == NONE)
        return line == NONE ? refuse(error, "no monitor or line is called '%s'", subject)
                            : baseline_of_line(engine, line, request, reply, error);
    const Monitor *monitor = engine_monitor(engine, index);
    return monitor->policy->request(monitor->self, request, reply, error);
}

static const struct {
    const char *command;
    Handler *handle;
    bool only_asks;
} handlers[] = {
    {"ack", handle_alert, false},         {"shelve", handle_alert, false},
    {"unshelve", handle_alert, false},    {"retrain", handle_retrain, false},
    {"pin", handle_pin, false},           {"unpin", handle_pin, false},
    {"exclude", handle_exclusion, false}, {"include", handle_exclusion, false},
    {"baseline", handle_baseline, false}, {"release", handle_hold, false},
    {"downgrade", handle_hold, false},    {"scrap", handle_hold, false},
    {"refresh", handle_refresh, false},   {"exclusions", list_exclusions, true},
    {"advise", handle_advise, true},
};

Status engine_request(Engine *engine, Time now, const json_t *request, json_t **reply, Error *error) {
    const char *command = json_get_text(request, "command");
    size_t found = 0;
    while (found < COUNT_OF(handlers) && !text_equal(handlers[found].command, command))
        found++;
    if (found == COUNT_OF(handlers))
        return refuse(error, "unknown request '%s'", command ? command : "");
    const bool acts = !handlers[found].only_asks && !text_equal(json_get_text(request, "action"), "show");
    engine_begin_event(engine, now,
                       acts ? json_pack("{ss so}", "event", "request", "request", json_deep_copy(request)) : NULL);
    AUTO(json_t) answer = json_object();
    const Status status = handlers[found].handle(engine, request, answer, error);
    (acts ? engine_save : engine_end_event)(engine);
    if (status == OK)
        *reply = TAKE(answer);
    return status;
}
