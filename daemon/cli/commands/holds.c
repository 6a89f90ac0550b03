#include "daemon/store/holds.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/hold_table.h"
#include "daemon/cli/stored.h"

static Status list(const Invocation *invocation, Error *error) {
    AUTO(Config) essentials = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) holds = NULL;
    HoldQuery query = {.line = option_text(invocation, "line"), .open = !option_given(invocation, "all")};
    TRY(invocation_essentials(invocation, &essentials, error));
    TRY(option_period(invocation, &query.from, &query.to, error));
    if (store_exists(essentials->state_dir))
        TRY(open_current_store(essentials, &store, error));
    TRY(check_line_of_holds(invocation, store, query.line, error));
    if (store)
        TRY(store_holds_json(store, query, &holds, error));
    else
        holds = json_array();
    AUTO(Columns) table = hold_table(holds);
    if (invocation->json)
        json_print(holds, stdout);
    else if (json_array_size(holds))
        columns_print(table, stdout);
    else
        puts(query.open ? "No board is on hold." : "No holds are on record.");
    return OK;
}

static Status close_hold(const Invocation *invocation, const char *command, Error *error) {
    AUTO(json_t) request = request_from_options(invocation, command, OPTION_NAMES("by", "note"));
    TRY(request_set_id(request, operand_at(invocation, 0), error));
    if (!option_given(invocation, "by"))
        return refuse(error, "a hold is closed by a named person: add --by NAME");
    return tell_service(invocation, TAKE(request), error);
}

static Status release(const Invocation *invocation, Error *error) {
    return close_hold(invocation, "release", error);
}

static Status downgrade(const Invocation *invocation, Error *error) {
    return close_hold(invocation, "downgrade", error);
}

static Status scrap(const Invocation *invocation, Error *error) {
    return close_hold(invocation, "scrap", error);
}

static Status run(const Invocation *invocation, Error *error) {
    const Action actions[] = {{"list", 0, 0, OPTION_NAMES("line", "from", "to", "all"), list},
                              {"release", 1, 1, OPTION_NAMES("by", "note"), release},
                              {"downgrade", 1, 1, OPTION_NAMES("by", "note"), downgrade},
                              {"scrap", 1, 1, OPTION_NAMES("by", "note"), scrap},
                              {0}};
    return action_run("holds", actions, true, invocation, error);
}

const Command command_holds = {
    .name = "holds",
    .summary = "List the board that is on hold; release, downgrade or scrap it",
    .usage = "[list] [--line LINE] [--from TIME] [--to TIME] [--all]\n"
             "release|downgrade|scrap ID --by NAME [--note TEXT]",
    .description = "Lists the stretches of board that may be past a limit, with their orders, stacks and volume,\n"
                   "the reason, and where to retest. Later lab results may still clear a pending hold. Any other\n"
                   "hold stays open until a person releases, downgrades or scraps it. The list does not need the\n"
                   "running service.",
    .options = (const Option[]){{"line", "LINE", "only this line's"},
                                {"from", "TIME", "of board made from this time, such as -8h or 2027-01-04"},
                                {"to", "TIME", "of board made up to this time"},
                                {"all", NULL, "also those that were closed or cleared"},
                                {"by", "NAME", "the person who decides"},
                                {"note", "TEXT", "why, such as the result of a retest"},
                                {0}},
    .max_operands = 2,
    .run = run,
};
