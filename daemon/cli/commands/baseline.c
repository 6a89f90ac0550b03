#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"

static Status ask(const Invocation *invocation, const char *action, Error *error) {
    json_t *request = request_from_options(invocation, "baseline", OPTION_NAMES("from", "to"));
    request_set_text(request, "as", operand_at(invocation, 1));
    request_set_text(request, "action", action);
    request_set_text(request, "subject", operand_at(invocation, 0));
    return tell_service(invocation, request, error);
}

static Status show(const Invocation *invocation, Error *error) {
    return ask(invocation, "show", error);
}

static Status start(const Invocation *invocation, Error *error) {
    return ask(invocation, "start", error);
}

static Status extend(const Invocation *invocation, Error *error) {
    return ask(invocation, "extend", error);
}

static Status close_episode(const Invocation *invocation, Error *error) {
    return ask(invocation, "close", error);
}

static Status run(const Invocation *invocation, Error *error) {
    const Action actions[] = {{"show", 0, 1, NULL, show},
                              {"start", 1, 1, OPTION_NAMES("from", "to"), start},
                              {"extend", 1, 1, OPTION_NAMES("from", "to"), extend},
                              {"close", 2, 2, NULL, close_episode},
                              {0}};
    return action_run("baseline", actions, true, invocation, error);
}

const Command command_baseline = {
    .name = "baseline",
    .summary = "Show or renew what is normal for a machine, or close its drift alert",
    .usage = "[show] [SUBJECT]\nstart SUBJECT [--from TIME] [--to TIME]\nextend SUBJECT [--from TIME] [--to TIME]\n"
             "close SUBJECT repaired|benign|sensor",
    .description = "A baseline is the period of healthy running that a machine is compared with. SUBJECT is a\n"
                   "monitor with a measured target, or a whole line.\n"
                   "'show' says how far the measurement is from its baseline, and how small a fault can be found.\n"
                   "Without a subject it lists every measured target, the one to look at first at the top.\n"
                   "'start' learns a new baseline after maintenance, from now on or from a past period that was\n"
                   "healthy. 'extend' adds conditions that the baseline has not seen, such as a first winter.\n"
                   "'close' ends a drift alert: as 'repaired', as 'benign' to accept the new level as normal, or as\n"
                   "the fault of a 'sensor'.",
    .options = (const Option[]){{"from", "TIME", "the start of the healthy period"}, {"to", "TIME", "its end"}, {0}},
    .max_operands = 3,
    .run = run,
};
