#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/store/lab.h"
#include "models/ensemble/train_online.h"

static Status list(const Invocation *invocation, Error *error) {
    AUTO(json_t) result = NULL;
    TRY(ask_service(invocation, request_from_options(invocation, "exclusions", NULL), &result, error));
    const json_t *exclusions = json_object_get(result, "exclusions");
    AUTO(Columns) table = columns_create(">ID|SUBJECT|FROM|TO|BY|UNDONE AT|REASON");
    for (size_t i = 0; i < json_array_size(exclusions); i++) {
        const json_t *entry = json_array_get(exclusions, i);
        columns_text(table, number_text(json_get_number(entry, "id")).text);
        columns_text(table, json_get_text(entry, "subject"));
        columns_text(table, reply_time_local(entry, "from").text);
        columns_text(table, reply_time_local(entry, "to").text);
        columns_text(table, json_get_text(entry, "author"));
        columns_text(table, json_get_text(entry, "lifted") ? reply_time_local(entry, "lifted").text : NULL);
        columns_text(table, json_get_text(entry, "reason"));
    }
    if (invocation->json)
        json_print(exclusions, stdout);
    else if (json_array_size(exclusions))
        columns_print(table, stdout);
    else
        puts("Nothing is excluded.");
    return OK;
}

static Status undo(const Invocation *invocation, Error *error) {
    AUTO(json_t) request = request_from_options(invocation, "include", NULL);
    TRY(request_set_id(request, option_text(invocation, "undo"), error));
    return tell_service(invocation, TAKE(request), error);
}

static bool is_excluded(const Config *config, const json_t *exclusions, const LabResult *result, const bool *used) {
    for (size_t i = 0; i < json_array_size(exclusions); i++) {
        const json_t *entry = json_array_get(exclusions, i);
        const char *subject = json_get_text(entry, "subject");
        const size_t tag = config_find_tag(config, subject);
        const bool applies = (tag != NONE && used[tag]) || config_find_monitor(config, subject) == result->monitor;
        if (applies && !json_get_text(entry, "lifted") && result->sampled >= json_get_time(entry, "from") &&
            result->sampled <= json_get_time(entry, "to"))
            return true;
    }
    return false;
}

static Status warn_of_monitor(Store *store, const Config *config, size_t index, const json_t *exclusions,
                              Error *error) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    AUTO_FREE bool *used = NEW(bool, config->tags.count);
    LabResults results = {0};
    size_t left = 0;
    mark_monitor_tags(config, monitor, used);
    mark_source_tags(config, used);
    const Status status =
        store_lab_list(store, config, (LabQuery){.monitor = monitor->name, .current = true}, &results, error);
    for (size_t i = 0; i < results.count; i++)
        left += !is_excluded(config, exclusions, &results.items[i], used);
    if (left < FEWEST_ONLINE_ROWS && results.count >= FEWEST_ONLINE_ROWS)
        fprintf(stderr,
                "millwatch: only %zu of the %zu lab results of %s are outside the excluded periods, so it may be "
                "unguarded until more come. `millwatch exclude --undo ID` takes an exclusion back\n",
                left, results.count, monitor->name);
    free(results.items);
    return status;
}

/* With a config that has mistakes, the service's alert alone tells. */
static Status warn_of_losses(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) result = NULL;
    AUTO_FREE char *mistakes = NULL;
    Error unreadable;
    if (config_load(invocation->config_path, &config, &mistakes) != OK ||
        store_open(config->state_dir, STORE_READ, &store, &unreadable) != OK)
        return OK;
    TRY(ask_service(invocation, request_from_options(invocation, "exclusions", NULL), &result, error));
    for (size_t i = 0; i < config->monitors.count; i++)
        TRY(warn_of_monitor(store, config, i, json_object_get(result, "exclusions"), error));
    return OK;
}

static Status add(const Invocation *invocation, Error *error) {
    const char *given;
    if (!operand_at(invocation, 0))
        return refuse(error, "name the tag or the monitor to exclude");
    TRY(option_required(invocation, "from", &given, error));
    TRY(option_required(invocation, "reason", &given, error));
    json_t *request = request_from_options(invocation, "exclude", OPTION_NAMES("from", "to", "reason"));
    request_set_text(request, "subject", operand_at(invocation, 0));
    TRY(tell_service(invocation, request, error));
    return warn_of_losses(invocation, error);
}

static Status run(const Invocation *invocation, Error *error) {
    const bool adds = operand_at(invocation, 0) || option_given(invocation, "from") || option_given(invocation, "to") ||
                      option_given(invocation, "reason");
    if (adds && option_given(invocation, "undo"))
        return refuse(error, "--undo takes only the exclusion's id");
    return (adds ? add : option_given(invocation, "undo") ? undo : list)(invocation, error);
}

const Command command_exclude = {
    .name = "exclude",
    .summary = "Take a bad period of a tag or a monitor out of learning",
    .usage = "SUBJECT --from TIME [--to TIME] --reason TEXT\n--undo ID",
    .description = "Keeps a period of a tag or a monitor out of the models, for example while a gauge was dirty.\n"
                   "Nothing is deleted. With no arguments, it lists the exclusions.",
    .options = (const Option[]){{"from", "TIME", "the period's start: ISO 8601, 06:10 or -3d"},
                                {"to", "TIME", "its end (default now)"},
                                {"reason", "TEXT", "why; it stays on record"},
                                {"undo", "ID", "learn from that period again"},
                                {0}},
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
