#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"

static Status run(const Invocation *invocation, Error *error) {
    const bool undo = option_given(invocation, "undo");
    const char *reason;
    if (!undo)
        TRY(option_required(invocation, "reason", &reason, error));
    if (!undo && option_given(invocation, "for") == option_given(invocation, "until"))
        return refuse(error, "a shelf needs one end: either --for, such as 8h, or --until");
    json_t *request =
        request_from_options(invocation, undo ? "unshelve" : "shelve", OPTION_NAMES("kind", "for", "until", "reason"));
    request_set_text(request, "subject", operand_at(invocation, 0));
    return tell_service(invocation, request, error);
}

const Command command_shelve = {
    .name = "shelve",
    .summary = "Silence alerts for a while",
    .usage = "SUBJECT --for DURATION --reason TEXT [--kind KIND]\n"
             "SUBJECT --until TIME --reason TEXT [--kind KIND]\n"
             "SUBJECT --undo [--kind KIND]",
    .description = "Silences the alerts of a monitor, a tag, a link or a whole line for a while. They are still\n"
                   "recorded. 'millwatch status' lists what is shelved.",
    .options = (const Option[]){{"for", "DURATION", "how long, such as 8h or 2d"},
                                {"until", "TIME", "up to when: ISO 8601, or 06:00 for the next such time"},
                                {"reason", "TEXT", "why; it stays on record"},
                                {"kind", "KIND", "only alerts of this kind, such as drift"},
                                {"undo", NULL, "end the shelving now"},
                                {0}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
