#include "daemon/cli/ask.h"

static Status run(const Invocation *invocation, Error *error) {
    return tell_service(invocation, request_from_options(invocation, "reload", NULL), error);
}

const Command command_reload = {
    .name = "reload",
    .summary = "Make the running service use its changed config",
    .description = "Makes the service read its config again, and waits for the outcome. History and alerts are\n"
                   "kept, and unchanged links stay connected. If the config has mistakes, they are printed, and the\n"
                   "old config stays in use.",
    .run = run,
};
