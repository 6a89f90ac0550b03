#include "base/plain_text.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/standing_alerts.h"

static void print_monitors(json_t *monitors) {
    AUTO(Columns) table =
        columns_create("MONITOR|STATE|>ESTIMATE|90% INTERVAL|>MEASURED|UNITS|LIMITS|PRODUCT|MODEL|REASON");
    const char *name;
    json_t *monitor;
    json_object_foreach (monitors, name, monitor) {
        const intmax_t model = json_get_integer(monitor, "model", 0);
        columns_text(table, name);
        columns_text(table, json_get_text(monitor, "state"));
        columns_text(table, number_rounded(json_get_number(monitor, "estimate"), 3).text);
        columns_range(table, monitor, 3);
        columns_number(table, json_get_number(monitor, "measured"), 4);
        columns_text(table, json_get_text(monitor, "units"));
        columns_range(table, json_object_get(monitor, "limits"), 4);
        columns_text(table, json_get_text(monitor, "product"));
        columns_format(table, "%s%s%s", model ? number_text((double)model).text : "none",
                       json_get_flag(monitor, "pinned") ? ", pinned" : "",
                       json_get_flag(monitor, "training") ? ", training" : "");
        columns_text(table, json_get_text(monitor, "reason"));
    }
    columns_print(table, stdout);
}

static void print_lines(json_t *lines) {
    const char *name;
    json_t *line;
    json_object_foreach (lines, name, line) {
        const json_t *sample = json_object_get(line, "sample");
        const intmax_t holds = json_get_integer(line, "holds", 0);
        if (holds)
            printf("%s has %jd open hold%s%s: `millwatch holds` lists them.\n", name, holds, holds == 1 ? "" : "s",
                   json_get_flag(line, "holding") ? ", one of them on the board being made" : "");
        if (json_get_flag(sample, "wanted"))
            print_line("Cut a sample on %s now: %s.", name, json_get_text(sample, "reason"));
    }
}

static void add_link_fault(Columns *table, const json_t *link) {
    const json_t *dead = json_object_get(link, "dead_units"), *refused = json_object_get(link, "refused_tags");
    if (!json_get_flag(link, "up"))
        columns_text(table, json_get_text(link, "reason"));
    else if (json_array_size(dead))
        columns_format(table, "%zu of its units do not answer", json_array_size(dead));
    else if (json_array_size(refused))
        columns_format(table, "the device refuses %s%s", json_string_value(json_array_get(refused, 0)),
                       json_array_size(refused) > 1 ? " and other tags" : "");
    else
        columns_text(table, NULL);
}

static void print_links(json_t *links) {
    static const char *const counters[] = {"polls",       "missed_polls", "timeouts",
                                           "bad_replies", "exceptions",   "connections"};
    AUTO(Columns) table = columns_create(
        "LINK|STATE|ADDRESS|>POLLS|>MISSED|>TIMEOUTS|>BAD REPLIES|>EXCEPTIONS|>CONNECTIONS|>ROUND TRIP (ms)|FAULT");
    const char *name;
    json_t *link;
    json_object_foreach (links, name, link) {
        columns_text(table, name);
        columns_text(table, json_get_flag(link, "up") ? "up" : "down");
        columns_text(table, json_get_text(link, "address"));
        for (size_t i = 0; i < COUNT_OF(counters); i++)
            columns_number(table, json_get_number(link, counters[i]), 15);
        columns_number(table, json_get_number(link, "round_trip_ms"), 2);
        add_link_fault(table, link);
    }
    columns_print(table, stdout);
}

static void print_tags(json_t *tags, bool all) {
    enum { FEW_TAGS = 30 };
    AUTO(Columns) table = columns_create("TAG|>VALUE|UNITS|QUALITY|READ AT");
    size_t hidden = 0;
    const char *name;
    json_t *tag;
    json_object_foreach (tags, name, tag) {
        if (!all && json_object_size(tags) > FEW_TAGS && text_equal(json_get_text(tag, "quality"), "good")) {
            hidden++;
            continue;
        }
        const char *text = json_get_text(tag, "value");
        columns_text(table, name);
        columns_text(table, text ? text : number_rounded(json_get_number(tag, "value"), 6).text);
        columns_text(table, json_get_text(tag, "units"));
        columns_text(table, json_get_text(tag, "quality"));
        columns_text(table, reply_time_local(tag, "time").text);
    }
    if (hidden < json_object_size(tags))
        columns_print(table, stdout);
    if (hidden)
        printf("%zu of %zu tags are good; --tags lists them.\n", hidden, json_object_size(tags));
}

static void print_service(const json_t *service) {
    const intmax_t dropped = json_get_integer(service, "dropped_samples", 0);
    printf("millwatchd %s, running since %s\n", json_get_text(service, "version"),
           reply_time_local(service, "started").text);
    if (json_get_text(service, "store_trouble"))
        printf("The store cannot be written: %s\n", json_get_text(service, "store_trouble"));
    if (dropped)
        printf("%jd samples were dropped, as they could not be stored in time.\n", dropped);
}

static void print_status(const json_t *status, bool all_tags) {
    json_t *monitors = json_object_get(status, "monitors"), *links = json_object_get(status, "links");
    json_t *tags = json_object_get(status, "tags");
    print_service(json_object_get(status, "service"));
    if (json_object_size(monitors)) {
        putchar('\n');
        print_monitors(monitors);
    }
    putchar('\n');
    print_standing_alerts(status);
    print_lines(json_object_get(status, "lines"));
    if (json_object_size(links)) {
        putchar('\n');
        print_links(links);
    }
    if (json_object_size(tags)) {
        putchar('\n');
        print_tags(tags, all_tags);
    }
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(json_t) status = NULL;
    TRY(ask_service(invocation, request_from_options(invocation, "status", NULL), &status, error));
    if (invocation->json)
        json_print(status, stdout);
    else
        print_status(status, option_given(invocation, "tags"));
    return OK;
}

const Command command_status = {
    .name = "status",
    .summary = "Show the running service's estimates, alerts, links and tags",
    .description = "Shows the running service's estimates, active alerts, holds, links and tags. If there are many\n"
                   "tags, it shows only those that are not good. It works even while the config file has mistakes.",
    .options = (const Option[]){{"tags", NULL, "list every tag"}, {0}},
    .run = run,
};
