#include "daemon/cli/ask.h"

static Status run(const Invocation *invocation, Error *error) {
    return tell_service(invocation, request_from_options(invocation, "reload", NULL), error);
}

const Command command_reload = {
    .name = "reload",
    .summary = "Make the service take up its changed config",
    .description =
        "The service reads its config again, and this waits for the outcome. History and alerts are kept,\n"
        "and unchanged links carry on. If the config has mistakes, they are printed and the old one runs on.",
    .run = run,
};
