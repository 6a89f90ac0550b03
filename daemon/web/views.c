#include "daemon/web/views.h"

#include "base/wall_clock.h"
#include "daemon/store/alerts.h"
#include "daemon/store/explanation.h"
#include "daemon/store/log.h"
#include "daemon/store/notes.h"
#include "daemon/store/why.h"

enum { LISTED_ALERTS = 200 };

static Status view_plant(const ViewQuery *query, json_t *answer, Error *error) {
    (void)error;
    json_t *monitors = json_array();
    json_object_set_new(answer, "monitors", monitors);
    for (size_t i = 0; i < query->config->monitors.count; i++) {
        const MonitorConfig *monitor = &query->config->monitors.items[i];
        const LineConfig *line = monitor->line == NONE ? NULL : &query->config->lines.items[monitor->line];
        json_t *products = json_array();
        for (size_t k = 0; line && k < line->products.count; k++)
            json_array_append_new(products, json_from_text(line->products.items[k].name));
        json_array_append_new(monitors,
                              json_pack("{so ss so so so}", "name", json_from_text(monitor->name), "target",
                                        monitor_kind_name(monitor->kind), "units", json_from_text(monitor->units),
                                        "line", json_from_text(line ? line->name : NULL), "products", products));
    }
    return OK;
}

static void add_alert_event(void *events, int64_t id, const AlertEvent *event) {
    (void)id;
    json_array_append_new(events, alert_event_to_json(event));
}

static Status view_alert_log(const ViewQuery *query, json_t *answer, Error *error) {
    json_t *events = json_array();
    json_object_set_new(answer, "events", events);
    return store_alerts(query->store, (AlertQuery){.limit = LISTED_ALERTS, .newest_first = true}, add_alert_event,
                        events, error);
}

static void add_note(void *notes, const Note *note) {
    if (!note->closed || note->kind == NOTE_LOSS)
        json_array_append_new(notes, note_to_json(note));
}

static Status view_notes(const ViewQuery *query, json_t *answer, Error *error) {
    json_t *notes = json_array();
    json_object_set_new(answer, "notes", notes);
    return store_notes(query->store, query->from, query->to, add_note, notes, error);
}

static Status view_explain(const ViewQuery *query, json_t *answer, Error *error) {
    Estimate said;
    const Time last_of_millisecond = query->at + MILLISECOND - 1;
    return store_explain(query->store, query->config, query->monitor, last_of_millisecond, &said, answer, error);
}

static Status view_why(const ViewQuery *query, json_t *answer, Error *error) {
    json_t *why = NULL;
    TRY(store_why(query->store, query->config, query->monitor, (WhyQuery){.from = query->from, .to = query->to}, &why,
                  error));
    json_object_update_new(answer, why);
    return OK;
}

enum { OF_MONITOR = 1, OF_PERIOD = 2, OF_PERIOD_IF_GIVEN = 4, OF_MOMENT = 8 };

struct View {
    const char *name;
    unsigned takes;
    Status (*fill)(const ViewQuery *query, json_t *answer, Error *error);
};

static const View views[] = {
    {"plant", 0, view_plant},
    {"alert-log", 0, view_alert_log},
    {"notes", OF_PERIOD, view_notes},
    {"trend", OF_MONITOR | OF_PERIOD, view_trend},
    {"explain", OF_MONITOR | OF_MOMENT, view_explain},
    {"why", OF_MONITOR | OF_PERIOD, view_why},
    {"results", OF_MONITOR | OF_PERIOD, view_results},
    {"samples", OF_MONITOR | OF_PERIOD, view_samples},
    {"quality", OF_PERIOD_IF_GIVEN, view_quality},
    {"holds", OF_PERIOD_IF_GIVEN, view_holds},
    {"board", OF_MOMENT, view_board},
    {"report", OF_PERIOD, view_report},
};

const View *view_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (text_equal(name, views[i].name))
            return &views[i];
    return NULL;
}

static Status read_milliseconds(const ViewQuery *query, const char *name, Time *time, Error *error) {
    const char *text = json_get_text(query->arguments, name);
    double count;
    if (!text || !number_parse(text, &count) || count < 0 || count > 1e13)
        return refuse(error, "'%s' must be a time in milliseconds", name);
    *time = (Time)count * MILLISECOND;
    return OK;
}

static Status read_time(const ViewQuery *query, const char *name, Time *time, Error *error) {
    const char *text = json_get_text(query->arguments, name);
    return text && !number_parse(text, &(double){0}) ? time_parse_typed(text, query->now, time, error)
                                                     : read_milliseconds(query, name, time, error);
}

static Status read_period(ViewQuery *query, Error *error) {
    if (json_object_get(query->arguments, "last")) {
        Duration span = 0;
        TRY(read_milliseconds(query, "last", &span, error));
        query->from = query->now - span;
        query->to = query->now;
    } else {
        TRY(read_time(query, "from", &query->from, error));
        TRY(read_time(query, "to", &query->to, error));
    }
    return query->from < query->to ? OK
                                   : refuse(error, "the period's start, %s, must come before its end, %s",
                                            time_local(query->from).text, time_local(query->to).text);
}

typedef struct {
    Config *config;
    char *mistakes;
} RunningConfig;

static void parse_config(void *context, const Start *start) {
    RunningConfig *running = context;
    config_parse(start->config_path, start->config_text, strlen(start->config_text), &running->config,
                 &running->mistakes);
}

/* The file may since have been edited, or be half written. */
static Status running_config(Store *store, Config **config, Error *error) {
    RunningConfig running = {0};
    const Status status = store_starts(store, 1, parse_config, &running, error);
    AUTO_FREE char *mistakes = running.mistakes;
    *config = running.config;
    TRY(status);
    return *config ? OK : fail(error, "%s", mistakes ? mistakes : "the service has not run yet");
}

Status view_fill(const View *view, const char *state_dir, const json_t *arguments, json_t *answer, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    TRY(store_open(state_dir, STORE_READ, &store, error));
    TRY(running_config(store, &config, error));
    ViewQuery query = {
        .store = store, .config = config, .arguments = arguments, .now = wall_clock_now(), .monitor = NONE};
    const char *name = json_get_text(arguments, "monitor");
    if ((view->takes & OF_MONITOR) && (!name || (query.monitor = config_find_monitor(config, name)) == NONE))
        return refuse(error, "no monitor is called '%s'", name ? name : "");
    if (view->takes & OF_MOMENT)
        TRY(read_time(&query, "at", &query.at, error));
    const bool has_period = json_object_get(arguments, "last") || json_object_get(arguments, "from");
    if ((view->takes & OF_PERIOD) || ((view->takes & OF_PERIOD_IF_GIVEN) && has_period)) {
        TRY(read_period(&query, error));
        json_object_set_new(answer, "from", milliseconds(query.from));
        json_object_set_new(answer, "to", milliseconds(query.to));
    }
    return view->fill(&query, answer, error);
}
