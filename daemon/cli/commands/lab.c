#include "daemon/store/lab.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/stored.h"
#include "daemon/service/request_form.h"

/* The values are the operands after the first. */
static json_t *entry_request(const Invocation *invocation, const char *command) {
    json_t *request = request_from_options(invocation, command, OPTION_NAMES("at", "product", "sample-id", "note"));
    json_t *values = invocation->operands.count > 1 ? json_array() : NULL;
    for (size_t i = 1; i < invocation->operands.count; i++)
        json_array_append_new(values, json_from_text(operand_at(invocation, i)));
    if (values)
        json_object_set_new(request, "values", values);
    return request;
}

static Status add(const Invocation *invocation, Error *error) {
    if (!option_given(invocation, "at"))
        return refuse(error, "--at is required: when the sample was cut, such as 06:10, -3h or now");
    for (size_t i = 1; i < invocation->operands.count; i++)
        if (strchr(operand_at(invocation, i), ':'))
            return refuse(error, "'%s' is a time, not a value: put the date and the time after --at together in quotes",
                          operand_at(invocation, i));
    json_t *request = entry_request(invocation, "lab_add");
    request_set_text(request, "monitor", operand_at(invocation, 0));
    json_object_set_new(request, "again", json_boolean(option_given(invocation, "again")));
    return tell_service(invocation, request, error);
}

static Status change(const Invocation *invocation, const char *command, Error *error) {
    AUTO(json_t) request = entry_request(invocation, command);
    TRY(request_set_id(request, operand_at(invocation, 0), error));
    return tell_service(invocation, TAKE(request), error);
}

static Status correct(const Invocation *invocation, Error *error) {
    return change(invocation, "lab_correct", error);
}

static Status withdraw(const Invocation *invocation, Error *error) {
    return change(invocation, "lab_withdraw", error);
}

static Status confirm(const Invocation *invocation, Error *error) {
    return change(invocation, "lab_confirm", error);
}

static Status add_entry(Store *store, const LabResult *result, const char *monitor, json_t *entries, Error *error) {
    LabChanges changes = {0};
    const Status status = store_lab_changes(store, result->id, &changes, error);
    json_t *entry = lab_entry_to_json(result, monitor), *history = json_array();
    for (const LabChange *made = changes.items; made < changes.items + changes.count; made++)
        json_array_append_new(history,
                              json_pack("{so ss so}", "time", json_from_time(made->time), "standing",
                                        lab_standing_name(made->after), "author", json_from_text(made->author)));
    json_object_set_new(entry, "changes", history);
    json_array_append_new(entries, entry);
    free(changes.items);
    return status;
}

static Status add_entries(const Stored *stored, LabQuery query, json_t *entries, Error *error) {
    LabResults results = {0};
    Status status = store_lab_list(stored->store, stored->essentials, query, &results, error);
    for (size_t i = 0; status == OK && i < results.count; i++)
        status = add_entry(stored->store, &results.items[i], query.monitor, entries, error);
    free(results.items);
    return status;
}

static void add_specimens(Columns *table, const json_t *specimens) {
    char text[MAX_SPECIMENS * sizeof(ShortText)] = "";
    for (size_t i = 0, used = 0; json_array_size(specimens) > 1 && i < json_array_size(specimens); i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? " " : "",
                                 number_rounded(json_number_value(json_array_get(specimens, i)), 6).text);
    columns_text(table, text);
}

static void add_standing(Columns *table, const json_t *entry) {
    const json_t *changes = json_object_get(entry, "changes");
    const char *author = json_get_text(json_array_get(changes, json_array_size(changes) - 1), "author");
    const bool by_someone = author && author[0];
    columns_format(table, "%s%s%s", json_get_text(entry, "standing"), by_someone ? " by " : "",
                   by_someone ? author : "");
}

static void print_entries(const json_t *entries, bool name_monitors) {
    AUTO(Columns) table =
        columns_create(">ID|MONITOR|CUT AT|>VALUE|SPECIMENS|PRODUCT|SAMPLE|STANDING|>REPLACES|ENTERED AT|BY|NOTE");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        columns_text(table, number_text(json_get_number(entry, "id")).text);
        columns_text(table, name_monitors ? json_get_text(entry, "monitor") : NULL);
        columns_text(table, reply_time_local(entry, "sampled").text);
        columns_text(table, number_rounded(json_get_number(entry, "value"), 6).text);
        add_specimens(table, json_object_get(entry, "specimens"));
        columns_text(table, json_get_text(entry, "product"));
        columns_text(table, json_get_text(entry, "sample_id"));
        add_standing(table, entry);
        columns_text(table, number_text(json_get_number(entry, "replaces")).text);
        columns_text(table, reply_time_local(entry, "reported").text);
        columns_text(table, json_get_text(entry, "author"));
        columns_text(table, json_get_text(entry, "note"));
    }
    columns_print(table, stdout);
}

static Status list(const Invocation *invocation, Error *error) {
    AUTO(Stored) stored = NULL;
    AUTO(json_t) entries = json_array();
    LabQuery query = {.current = !option_given(invocation, "all")};
    TRY(stored_open(invocation, operand_at(invocation, 0), &stored, error));
    TRY(option_period(invocation, &query.from, &query.to, error));
    for (size_t i = 0; i < stored->monitors.count; i++) {
        query.monitor = stored->monitors.items[i];
        TRY(add_entries(stored, query, entries, error));
    }
    if (invocation->json)
        json_print(entries, stdout);
    else if (json_array_size(entries))
        print_entries(entries, !operand_at(invocation, 0));
    else
        puts("No lab results.");
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    const Action actions[] = {{"add", 2, NONE, OPTION_NAMES("at", "product", "sample-id", "note", "again"), add},
                              {"list", 0, 1, OPTION_NAMES("from", "to", "all"), list},
                              {"correct", 1, NONE, OPTION_NAMES("at", "product", "sample-id", "note"), correct},
                              {"withdraw", 1, 1, NULL, withdraw},
                              {"confirm", 1, 1, NULL, confirm},
                              {0}};
    return action_run("lab", actions, false, invocation, error);
}

const Command command_lab = {
    .name = "lab",
    .summary = "Enter, list, correct, withdraw and confirm lab results",
    .usage = "add MONITOR VALUE... --at TIME\n"
             "list [MONITOR] [--from TIME] [--to TIME] [--all]\n"
             "correct ID [VALUE...] [--at TIME]\n"
             "withdraw ID\n"
             "confirm ID",
    .description = "'add' stores a result, and answers with its id and with what had been estimated for that board.\n"
                   "Give one VALUE for each specimen, as 0.45 or 0,45; their mean is the result. A result that looks\n"
                   "like a slip is held out of learning until you 'confirm' or 'correct' it.\n"
                   "'correct' and 'withdraw' undo a result's effect, and the old entry stays on record; 'confirm'\n"
                   "also brings back a withdrawn one. 'list' needs no running service.",
    .options =
        (const Option[]){{"at", "TIME", "when the sample was cut: ISO 8601, 06:10 (the latest past), -3h or now"},
                         {"product", "NAME", "the board's product, where the line does not tell"},
                         {"sample-id", "TEXT", "the lab's own name for the sample"},
                         {"note", "TEXT", "a remark to keep with it"},
                         {"again", NULL, "add it even if the same result is on record"},
                         {"from", "TIME", "list samples cut from this time"},
                         {"to", "TIME", "list samples cut up to this time"},
                         {"all", NULL, "also list corrected and withdrawn entries"},
                         {0}},
    .min_operands = 1,
    .max_operands = NONE,
    .run = run,
};
