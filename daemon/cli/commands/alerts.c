#include <unistd.h>

#include "base/plain_text.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/standing_alerts.h"
#include "daemon/cli/stored.h"
#include "daemon/store/alerts.h"

typedef struct {
    const char *subject;  /* NULL for all */
    AlertKind kind;       /* ALERT_KIND_COUNT for all */
    const Config *config; /* NULL while it has mistakes */
    int64_t last_id;
    json_t *events;
} Selection;

static size_t line_of(const Config *config, const AlertEvent *event) {
    const size_t monitor = config_find_monitor(config, event->subject), tag = config_find_tag(config, event->subject);
    if (event->subject_type == SUBJECT_MONITOR && monitor != NONE)
        return config->monitors.items[monitor].line;
    return event->subject_type == SUBJECT_TAG && tag != NONE ? config->tags.items[tag].line : NONE;
}

/* A line stands for its monitors and tags, and a link for its units, such as "bus/3". */
static bool is_about(const Selection *selection, const AlertEvent *event) {
    const size_t length = strlen(selection->subject),
                 line = selection->config ? line_of(selection->config, event) : NONE;
    if (strncmp(event->subject, selection->subject, length) == 0 && strchr("/", event->subject[length]))
        return true;
    return line != NONE && text_equal(selection->config->lines.items[line].name, selection->subject);
}

static void select_event(void *context, int64_t id, const AlertEvent *event) {
    Selection *selection = context;
    selection->last_id = MAX(selection->last_id, id);
    if ((selection->kind != ALERT_KIND_COUNT && selection->kind != event->kind) ||
        (selection->subject && !is_about(selection, event)))
        return;
    json_t *json = alert_event_to_json(event);
    json_object_set_new(json, "id", json_integer(id));
    json_array_append_new(selection->events, json);
}

/* Reads back from the newest in pages, as the record is kept for good. */
static Status select_latest(Store *store, AlertQuery query, size_t count, Selection *selection, Error *error) {
    int64_t newest;
    TRY(store_last_alert_id(store, &newest, error));
    query.after_id = newest;
    for (int64_t reach = 256; json_array_size(selection->events) < count && query.after_id > 0; reach *= 8) {
        json_array_clear(selection->events);
        query.after_id = count == NONE ? 0 : MAX(newest - reach, 0);
        TRY(store_alerts(store, query, select_event, selection, error));
    }
    AUTO(json_t) found = json_copy(selection->events);
    json_array_clear(selection->events);
    for (size_t i = json_array_size(found) - MIN(json_array_size(found), count); i < json_array_size(found); i++)
        json_array_append(selection->events, json_array_get(found, i));
    selection->last_id = MAX(selection->last_id, newest);
    return OK;
}

static void print_lines(const json_t *events, bool as_json) {
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (as_json)
            json_print(event, stdout);
        else
            print_line("%s  %-12s %-7s %s", reply_time_local(event, "time").text, json_get_text(event, "event"),
                       json_get_text(event, "kind"), json_get_text(event, "message"));
    }
}

static Status follow(Stored *stored, AlertQuery query, Selection *selection, bool as_json, Error *error) {
    const char *state_dir = stored->essentials->state_dir;
    for (;;) {
        print_lines(selection->events, as_json);
        if (fflush(stdout) != 0)
            return fail(error, "cannot write the output: %m");
        json_array_clear(selection->events);
        usleep(SECOND / 5);
        if (!stored->store && store_exists(state_dir))
            TRY(store_open(state_dir, STORE_READ, &stored->store, error));
        if (!stored->store)
            continue;
        query.after_id = selection->last_id;
        TRY(store_alerts(stored->store, query, select_event, selection, error));
    }
}

static Status show_standing(const Invocation *invocation, Error *error) {
    AUTO(json_t) status = NULL;
    if (invocation->options.count > 1U + invocation->json + invocation->config_given || invocation->operands.count)
        return refuse(error, "--standing shows all active alerts, and takes no filter");
    TRY(ask_service(invocation, json_pack("{ss sb}", "command", "status", "tags", false), &status, error));
    if (invocation->json)
        json_print(json_object_get(status, "alerts"), stdout);
    else
        print_standing_alerts(status);
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    enum { USUAL_COUNT = 50, COUNT_BEFORE_FOLLOWING = 10 };
    if (option_given(invocation, "standing"))
        return show_standing(invocation, error);
    const char *kind = option_text(invocation, "kind");
    const bool following = option_given(invocation, "follow");
    AUTO(json_t) events = json_array();
    AUTO(Stored) stored = NULL;
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    const char *subject = operand_at(invocation, 0);
    if (subject)
        config_load(invocation->config_path, &config, &mistakes);
    Selection selection = {.subject = subject, .kind = alert_kind_named(kind), .config = config, .events = events};
    AlertQuery query = {0};
    size_t count = option_given(invocation, "from") || (invocation->json && !following) ? NONE
                   : following                                                          ? COUNT_BEFORE_FOLLOWING
                                                                                        : USUAL_COUNT;
    if (kind && selection.kind == ALERT_KIND_COUNT)
        return refuse(error, "--kind takes " ALERT_KIND_NAMES ", not '%s'", kind);
    TRY(option_count(invocation, "count", (Range){0, 1e6}, &count, error));
    TRY(stored_open(invocation, NULL, &stored, error));
    TRY(option_period(invocation, &query.from, &query.to, error));
    if (stored->store)
        TRY(select_latest(stored->store, query, count, &selection, error));
    if (following)
        return follow(stored, query, &selection, invocation->json, error);
    if (invocation->json)
        json_print(events, stdout);
    else if (json_array_size(events))
        print_lines(events, false);
    else
        printf("No alerts are on record%s%s.\n", subject ? " under the name " : "", subject ? subject : "");
    return OK;
}

const Command command_alerts = {
    .name = "alerts",
    .summary = "List or follow the log of alerts",
    .usage = "[SUBJECT] [--kind KIND] [--from TIME] [--to TIME] [--count N] [--follow]\n--standing",
    .description = "Lists each time that an alert was raised, cleared or otherwise changed, oldest first. It shows\n"
                   "the latest 50, or all of them with --from or --json. SUBJECT is a monitor, a tag, a link or a\n"
                   "line. Only --standing needs the running service.",
    .options = (const Option[]){{"kind", "KIND", ALERT_KIND_NAMES},
                                {"from", "TIME", "from this time, such as -8h or 2027-01-04"},
                                {"to", "TIME", "up to this time"},
                                {"count", "N", "only the latest N"},
                                {"follow", NULL, "go on printing new ones; with --json, one object a line"},
                                {"standing", NULL, "list the alerts that are active now, instead of the changes"},
                                {0}},
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
