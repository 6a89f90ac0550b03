#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"

static Status run(const Invocation *invocation, Error *error) {
    json_t *request = request_from_options(invocation, "retrain", NULL);
    request_set_text(request, "monitor", operand_at(invocation, 0));
    return tell_service(invocation, request, error);
}

const Command command_retrain = {
    .name = "retrain",
    .summary = "Retrain a monitor's models now",
    .usage = "MONITOR",
    .description = "Asks the service to retrain a monitor now, and does not wait for the result. The new models are\n"
                   "refused if they are clearly worse than those in use. 'millwatch models' shows the verdict.",
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
