#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"

static Status run(const Invocation *invocation, Error *error) {
    json_t *request = request_from_options(invocation, option_given(invocation, "undo") ? "unpin" : "pin", NULL);
    request_set_text(request, "monitor", operand_at(invocation, 0));
    return tell_service(invocation, request, error);
}

const Command command_pin = {
    .name = "pin",
    .summary = "Keep a monitor's models as they are",
    .usage = "MONITOR [--undo]",
    .description = "Keeps a monitor's models from being replaced by retraining. Lab results still correct the\n"
                   "estimate's bias.",
    .options = (const Option[]){{"undo", NULL, "accept new models again"}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
