#include <ctype.h>

#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/stored.h"
#include "daemon/store/lab_json.h"

static json_t *entry_request(const Invocation *invocation, const char *command) {
    json_t *request = request_from_options(invocation, command, OPTION_NAMES("at", "product", "sample-id", "note"));
    for (const char *const *flag = OPTION_NAMES("again", "alone", "sample"); *flag; flag++)
        if (option_given(invocation, *flag))
            json_object_set_new(request, *flag, json_true());
    return request;
}

/* A word among the values starts the next property, unless nothing follows it. */
static Status read_results(const Invocation *invocation, json_t *results, Error *error) {
    json_t *values = NULL;
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *word = operand_at(invocation, i);
        const bool named = isalpha((unsigned char)word[0]) || !isascii(word[0]);
        if (i && strchr(word, ':'))
            return refuse(error, "'%s' is a time, not a value: put the date and the time after --at together in quotes",
                          word);
        if (i && !(named && json_array_size(values) && operand_at(invocation, i + 1))) {
            json_array_append_new(values, json_from_text(word));
            continue;
        }
        AUTO(json_t) name = json_from_text(word);
        if (json_object_get(results, json_string_value(name)))
            return refuse(error, "%s is given twice", word);
        json_object_set_new(results, json_string_value(name), values = json_array());
    }
    return OK;
}

static Status add(const Invocation *invocation, Error *error) {
    AUTO(json_t) results = json_object();
    if (!option_given(invocation, "at") && !option_given(invocation, "sample-id"))
        return refuse(error, "--at is required: when the sample was cut, such as 06:10, -3h or now");
    TRY(read_results(invocation, results, error));
    json_t *request = entry_request(invocation, "lab_add");
    if (json_object_size(results) > 1) {
        json_object_set(request, "results", results);
    } else {
        request_set_text(request, "monitor", operand_at(invocation, 0));
        json_object_set(request, "values", json_object_iter_value(json_object_iter(results)));
    }
    return tell_service(invocation, request, error);
}

/* The values are the operands after the first. */
static Status change(const Invocation *invocation, const char *command, Error *error) {
    AUTO(json_t) request = entry_request(invocation, command);
    json_t *values = invocation->operands.count > 1 ? json_array() : NULL;
    for (size_t i = 1; i < invocation->operands.count; i++)
        json_array_append_new(values, json_from_text(operand_at(invocation, i)));
    if (values)
        json_object_set_new(request, "values", values);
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

static void add_specimens(Columns *table, const json_t *specimens) {
    AUTO_FREE char *text = NULL;
    for (size_t i = 0; json_array_size(specimens) > 1 && i < json_array_size(specimens); i++)
        text_append(&text, " ", number_rounded(json_number_value(json_array_get(specimens, i)), 6).text);
    columns_text(table, text);
}

static void add_standing(Columns *table, const json_t *entry) {
    const json_t *changes = json_object_get(entry, "changes");
    const char *author = json_get_text(json_array_get(changes, json_array_size(changes) - 1), "author");
    const bool by_someone = author && author[0];
    const char *note = json_get_text(json_array_get(changes, json_array_size(changes) - 1), "note");
    columns_format(table, "%s%s%s%s%s", json_get_text(entry, "standing"), by_someone ? " by " : "",
                   by_someone ? author : "", note ? ": " : "", note ? note : "");
}

static bool is_held(const json_t *entry) {
    return text_equal(json_get_text(entry, "standing"), lab_standing_name(LAB_HELD));
}

static void print_entries(const json_t *entries, bool name_monitors) {
    AUTO(Columns) table = columns_create(
        ">ID|MONITOR|CUT AT|>VALUE|SPECIMENS|PRODUCT|SAMPLE|STANDING|>REPLACES|ENTERED AT|BY|NOTE|HELD BECAUSE");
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
        columns_text(table, is_held(entry) ? json_get_text(entry, "doubt") : NULL);
    }
    columns_print(table, stdout);
}

static void keep_held(json_t *entries) {
    for (size_t i = json_array_size(entries); i-- > 0;)
        if (!is_held(json_array_get(entries, i)))
            json_array_remove(entries, i);
}

/* The stored monitor that a property's short name means, or else the name itself. Free it. */
static char *whole_name(const Invocation *invocation, const char *name) {
    AUTO(Stored) stored = NULL;
    Error told_later;
    const char *found = NULL;
    if (!name || stored_open(invocation, NULL, &stored, &told_later) != OK)
        return text_copy(name);
    for (size_t i = 0; i < stored->monitors.count; i++) {
        const char *monitor = stored->monitors.items[i], *dot = strrchr(monitor, '.');
        const bool fits = dot && text_equal(dot + 1, name);
        if (text_equal(monitor, name) || (fits && found))
            return text_copy(name);
        found = fits ? monitor : found;
    }
    return text_copy(found ? found : name);
}

static Status list(const Invocation *invocation, Error *error) {
    AUTO(Stored) stored = NULL;
    AUTO(json_t) entries = json_array();
    LabQuery query = {.current = !option_given(invocation, "all")};
    AUTO_FREE char *monitor = whole_name(invocation, operand_at(invocation, 0));
    TRY(stored_open(invocation, monitor, &stored, error));
    TRY(option_period(invocation, &query.from, &query.to, error));
    for (size_t i = 0; i < stored->monitors.count; i++) {
        query.monitor = stored->monitors.items[i];
        TRY(store_lab_json(stored->store, stored->essentials, query, entries, error));
    }
    if (option_given(invocation, "held"))
        keep_held(entries);
    if (invocation->json)
        json_print(entries, stdout);
    else if (json_array_size(entries))
        print_entries(entries, !operand_at(invocation, 0));
    else
        puts("No lab results.");
    return OK;
}

static void add_results(Columns *table, const json_t *results) {
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&text, &size));
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *entry = json_array_get(results, i);
        const char *standing = json_get_text(entry, "standing");
        const char *remark = json_is_false(json_object_get(entry, "passes"))         ? "FAILED"
                             : text_equal(standing, lab_standing_name(LAB_ACCEPTED)) ? ""
                                                                                     : standing;
        fprintf(stream, "%s%s %s%s%s (%jd)", i ? ", " : "", json_get_text(entry, "property"),
                number_rounded(json_get_number(entry, "value"), 4).text, *remark ? " " : "", remark,
                (intmax_t)json_get_integer(entry, "id", 0));
    }
    fclose(stream);
    columns_text(table, text);
}

static void print_samples(const json_t *samples, bool name_lines) {
    AUTO(Columns) table = columns_create("CUT AT|LINE|SAMPLE|PRODUCT|RESULTS (ID)");
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *sample = json_array_get(samples, i);
        columns_text(table, reply_time_local(sample, "sampled").text);
        columns_text(table, name_lines ? json_get_text(sample, "line") : NULL);
        columns_text(table, json_get_text(sample, "sample_id"));
        columns_text(table, json_get_text(sample, "product"));
        add_results(table, json_object_get(sample, "results"));
    }
    columns_print(table, stdout);
}

static Status list_samples(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) samples = NULL;
    LabQuery query = {.sample_id = option_text(invocation, "sample-id"), .current = !option_given(invocation, "all")};
    const char *name = operand_at(invocation, 0);
    TRY(invocation_config(invocation, &config, error));
    TRY(option_period(invocation, &query.from, &query.to, error));
    const size_t line = name ? config_find_line(config, name) : NONE;
    if (name && line == NONE)
        return refuse(error, "no line is called '%.80s'", name);
    if (store_exists(config->state_dir)) {
        TRY(open_current_store(config, &store, error));
        TRY(store_samples_json(store, config, line, query, &samples, error));
    } else {
        samples = json_array();
    }
    if (invocation->json)
        json_print(samples, stdout);
    else if (json_array_size(samples))
        print_samples(samples, !name && config->lines.count > 1);
    else
        puts("No samples.");
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    const Action actions[] = {
        {"add", 2, NONE, OPTION_NAMES("at", "product", "sample-id", "note", "again"), add},
        {"list", 0, 1, OPTION_NAMES("from", "to", "all", "held"), list},
        {"samples", 0, 1, OPTION_NAMES("from", "to", "all", "sample-id"), list_samples},
        {"correct", 1, NONE, OPTION_NAMES("at", "product", "sample-id", "note", "alone"), correct},
        {"withdraw", 1, 1, OPTION_NAMES("note", "sample"), withdraw},
        {"confirm", 1, 1, OPTION_NAMES("note", "sample"), confirm},
        {0}};
    return action_run("lab", actions, false, invocation, error);
}

const Command command_lab = {
    .name = "lab",
    .summary = "Enter, list, correct, withdraw and confirm lab results",
    .usage = "add MONITOR VALUE... [MONITOR VALUE...]... --at TIME\n"
             "list [MONITOR] [--from TIME] [--to TIME] [--all] [--held]\n"
             "samples [LINE] [--from TIME] [--to TIME] [--all]\n"
             "correct ID [VALUE...] [--at TIME] [--alone]\n"
             "withdraw ID [--sample] [--note TEXT]\n"
             "confirm ID [--sample] [--note TEXT]",
    .description = "'add' stores a board's results, and replies with their ids and with what had been estimated.\n"
                   "Give one VALUE for each specimen, as 0.45 or 0,45. Their mean is the result. A later test of\n"
                   "the same board needs only its --sample-id. A result that looks like a typing error is held for\n"
                   "review until you 'confirm' or 'correct' it.\n"
                   "'correct' replaces all the specimens of a result. A new time, product or id applies to the\n"
                   "whole sample. 'correct' and 'withdraw' remove the old value's effect on the models, and the old\n"
                   "entry stays on record. 'confirm' also brings back a withdrawn result.\n"
                   "'list' has one row for each result, and 'samples' has one for each board. These two do not need\n"
                   "the running service.",
    .options = (const Option[]){{"at", "TIME", "when the sample was cut: ISO 8601, 06:10, -3h or now"},
                                {"product", "NAME", "the board's product, if the line has no tag for it"},
                                {"sample-id", "TEXT", "the lab's own name for the sample"},
                                {"note", "TEXT", "a remark to keep with it"},
                                {"again", NULL, "add it even if the same result is on record"},
                                {"alone", NULL, "correct this result, and leave the rest of its sample"},
                                {"sample", NULL, "withdraw or confirm all the results of its sample"},
                                {"held", NULL, "list only those that wait for review"},
                                {"from", "TIME", "list samples cut from this time"},
                                {"to", "TIME", "list samples cut up to this time"},
                                {"all", NULL, "also list corrected and withdrawn entries"},
                                {0}},
    .min_operands = 1,
    .max_operands = NONE,
    .run = run,
};
