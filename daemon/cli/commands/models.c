#include <math.h>
#include <unistd.h>

#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/model_print.h"
#include "daemon/cli/stored.h"
#include "daemon/service/control.h"
#include "daemon/store/rounds.h"

static json_t *round_to_json(const Round *round, const char *monitor, bool in_use) {
    return json_pack("{so so ss so sb sI so so so}", "monitor", json_from_text(monitor), "time",
                     json_from_time(round->time), "verdict", verdict_name(round->verdict), "model",
                     round->model ? json_integer(round->model) : json_null(), "in_use", in_use, "rows",
                     (json_int_t)round->rows, "error_before", json_from_number(round->error_before), "error_after",
                     json_from_number(round->error_after), "reason", json_from_filled_text(round->reason));
}

/* Only the service knows whether the last models are void. `live` is its status of the monitor, or NULL. */
static Status add_rounds(Store *store, const char *monitor, const json_t *live, Time from, Time to, json_t *list,
                         Error *error) {
    const bool serves =
        !live || (json_get_integer(live, "model", 0) && !text_equal(json_get_text(live, "state"), "learning"));
    StoredRounds rounds = {0};
    StoredRound in_use;
    TRY(store_round_in_use(store, monitor, NEVER, &in_use, error));
    const Status status = store_rounds(store, monitor, from, to, &rounds, error);
    for (size_t i = 0; i < rounds.count; i++)
        json_array_append_new(
            list, round_to_json(&rounds.items[i].round, monitor, serves && rounds.items[i].id == in_use.id));
    free(rounds.items);
    return status;
}

static void print_rounds(const json_t *rounds) {
    AUTO(Columns) table = columns_create("MONITOR|TIME|VERDICT|MODEL|>ROWS|>ERROR BEFORE|>ERROR AFTER|REASON");
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *round = json_array_get(rounds, i);
        columns_text(table, json_get_text(round, "monitor"));
        columns_text(table, reply_time_local(round, "time").text);
        columns_text(table, json_get_text(round, "verdict"));
        columns_format(table, "%s%s", number_text(json_get_number(round, "model")).text,
                       json_get_flag(round, "in_use") ? " (in use)" : "");
        columns_text(table,
                     json_get_integer(round, "rows", 0) ? number_text(json_get_number(round, "rows")).text : NULL);
        columns_text(table, number_rounded(json_get_number(round, "error_before"), 3).text);
        columns_text(table, number_rounded(json_get_number(round, "error_after"), 3).text);
        columns_text(table, json_get_text(round, "reason"));
    }
    columns_print(table, stdout);
}

static Status list(const Invocation *invocation, Error *error) {
    AUTO(Stored) stored = NULL;
    AUTO(json_t) rounds = json_array();
    Time from, to;
    TRY(stored_open(invocation, operand_at(invocation, 0), &stored, error));
    TRY(option_period(invocation, &from, &to, error));
    AUTO(json_t) request = json_pack("{ss sb}", "command", "status", "tags", false);
    AUTO(json_t) status = NULL;
    Error not_running;
    control_call(stored->essentials->state_dir, request, CONTROL_PATIENCE, &status, &not_running);
    for (size_t i = 0; i < stored->monitors.count; i++)
        TRY(add_rounds(stored->store, stored->monitors.items[i],
                       json_object_get(json_object_get(status, "monitors"), stored->monitors.items[i]), from, to,
                       rounds, error));
    if (invocation->json)
        json_print(rounds, stdout);
    else if (json_array_size(rounds))
        print_rounds(rounds);
    else
        puts("No rounds of training are on record.");
    return OK;
}

static Status approve(const Invocation *invocation, Error *error) {
    json_t *request = request_from_options(invocation, "approve", OPTION_NAMES("reason"));
    request_set_text(request, "monitor", operand_at(invocation, 0));
    return tell_service(invocation, request, error);
}

/* The set in use, or the one that --model names. */
static Status load_stored_set(const Invocation *invocation, ModelSet **set, int *model, Error *error) {
    const char *monitor = operand_at(invocation, 0);
    AUTO(Stored) stored = NULL;
    StoredRound round = {0};
    size_t asked = 0;
    TRY(option_count(invocation, "model", (Range){1, INT32_MAX}, &asked, error));
    TRY(stored_open(invocation, monitor, &stored, error));
    if (stored->store)
        TRY(asked ? store_round_of_model(stored->store, monitor, (int)asked, &round, error)
                  : store_round_in_use(stored->store, monitor, NEVER, &round, error));
    if (!round.id || !round.has_set)
        return asked ? refuse(error, "%s has no model %zu; 'millwatch models' lists them", monitor, asked)
                     : refuse(error, "%s has no models yet", monitor);
    *model = round.round.model;
    return store_round_set(stored->store, round.id, set, error);
}

static Status export(const Invocation *invocation, Error *error) {
    AUTO(ModelSet) set = NULL;
    AUTO(Config) essentials = NULL;
    const char *path;
    int model = 0;
    TRY(option_required(invocation, "out", &path, error));
    TRY(invocation_essentials(invocation, &essentials, error));
    TRY(refuse_site_file(path, essentials, error));
    TRY(load_stored_set(invocation, &set, &model, error));
    TRY(model_set_save(set, path, error));
    AUTO(json_t) report = json_pack("{so si so}", "monitor", json_from_text(operand_at(invocation, 0)), "model", model,
                                    "file", json_from_text(path));
    if (text_equal(path, "-"))
        return OK;
    if (invocation->json)
        json_print(report, stdout);
    else
        printf("Wrote model %d of %s to %s.\n", model, operand_at(invocation, 0), path);
    return OK;
}

/* Each result was predicted before it was known. */
static void print_errors_alone(const ModelSet *set) {
    AUTO(Columns) columns = columns_create("MEMBER|>RESULTS|>RMSE ALONE");
    for (size_t i = 0; i <= set->ensemble->members.count; i++) {
        const Member *member = i < set->ensemble->members.count ? &set->ensemble->members.items[i] : NULL;
        double squares = 0, count = 0;
        for (const Observation *row = set->rows->observations; row < set->rows->observations + set->rows->count;
             row++) {
            const double error = (member ? row->hindcast.members[member->kind] : row->hindcast.value) - row->value;
            squares += isnan(error) ? 0 : error * error;
            count += isnan(error) ? 0 : 1;
        }
        columns_text(columns, member ? member_name(member) : "their blend");
        columns_format(columns, "%.0f", count);
        columns_number(columns, sqrt(squares / count), 4);
    }
    columns_print(columns, stdout);
    putchar('\n');
}

static Status show(const Invocation *invocation, Error *error) {
    const char *name = operand_at(invocation, 0);
    const bool is_file =
        !option_given(invocation, "model") && (access(name, F_OK) == 0 || strchr(name, '/') || strstr(name, ".json"));
    AUTO(ModelSet) set = NULL;
    int model = 0;
    TRY(is_file ? model_set_load(name, &set, error) : load_stored_set(invocation, &set, &model, error));
    if (invocation->json) {
        AUTO(json_t) members = json_array();
        for (size_t i = 0; i < model_set_model_count(set); i++)
            json_array_append_new(members, model_describe(model_set_model(set, i)));
        json_print(members, stdout);
        return OK;
    }
    if (set->rows)
        printf("A set of models with the %zu rows that they were trained on.\n\n", set->rows->count);
    if (set->rows && set->kind == MONITOR_LAB)
        print_errors_alone(set);
    for (size_t i = 0; i < model_set_model_count(set); i++) {
        if (model_set_model_count(set) > 1)
            printf("%sMember %zu of %zu\n", i ? "\n" : "", i + 1, model_set_model_count(set));
        model_print(model_set_model(set, i), stdout);
    }
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    const Action actions[] = {{"list", 0, 1, OPTION_NAMES("from", "to"), list},
                              {"approve", 1, 1, OPTION_NAMES("reason"), approve},
                              {"export", 1, 1, OPTION_NAMES("out", "model"), export},
                              {"show", 1, 1, OPTION_NAMES("model"), show},
                              {0}};
    return action_run("models", actions, true, invocation, error);
}

const Command command_models = {
    .name = "models",
    .summary = "List the trainings; approve, export or describe models",
    .usage = "[list] [MONITOR] [--from TIME] [--to TIME]\n"
             "approve MONITOR [--reason TEXT]\n"
             "export MONITOR --out FILE [--model N]\n"
             "show FILE\n"
             "show MONITOR [--model N]",
    .description = "'list' shows each training with its number of rows, its error (RMSE) before and after, and its\n"
                   "verdict. 'approve' puts the models that wait for approval into use. 'export' writes a file that\n"
                   "a monitor can start from, under its key `models:`. 'show' describes the models in a file or of\n"
                   "a monitor. Only 'approve' needs the running service.",
    .options = (const Option[]){{"from", "TIME", "list rounds from this time"},
                                {"to", "TIME", "list rounds up to this time"},
                                {"reason", "TEXT", "why you approve; it stays on record"},
                                {"out", "FILE", "where to write; - for standard output"},
                                {"model", "N", "this model, instead of the one in use"},
                                {0}},
    .max_operands = 2,
    .takes_short_name = true,
    .run = run,
};
