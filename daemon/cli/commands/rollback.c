#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"

static Status run(const Invocation *invocation, Error *error) {
    size_t model = 0;
    TRY(option_count(invocation, "model", (Range){1, INT32_MAX}, &model, error));
    json_t *request = request_from_options(invocation, "rollback", OPTION_NAMES("reason"));
    request_set_text(request, "monitor", operand_at(invocation, 0));
    if (model)
        json_object_set_new(request, "model", json_integer((json_int_t)model));
    return tell_service(invocation, request, error);
}

const Command command_rollback = {
    .name = "rollback",
    .summary = "Go back to a monitor's earlier models",
    .usage = "MONITOR [--model N] [--reason TEXT]",
    .description = "Puts a monitor's previous models back into use, under a new number. Each further rollback goes\n"
                   "one step further back. Use 'millwatch pin' to keep them from being replaced.",
    .options = (const Option[]){{"model", "N", "go back to this model, as 'millwatch models' numbers them"},
                                {"reason", "TEXT", "why; it stays on record"},
                                {0}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
