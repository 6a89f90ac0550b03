#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"

static Status run(const Invocation *invocation, Error *error) {
    json_t *request = request_from_options(invocation, "ack", OPTION_NAMES("kind"));
    request_set_text(request, "subject", operand_at(invocation, 0));
    return tell_service(invocation, request, error);
}

const Command command_ack = {
    .name = "ack",
    .summary = "Acknowledge active alerts",
    .usage = "SUBJECT [--kind KIND]",
    .description = "Records that you have seen the alerts of a monitor, a tag, a link or a whole line. They stay\n"
                   "active until their cause is gone.",
    .options = (const Option[]){{"kind", "KIND", "only alerts of this kind, such as limit"}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
