#include "daemon/cli/actions.h"

const char *operand_at(const Invocation *invocation, size_t index) {
    return index < invocation->operands.count ? invocation->operands.items[index] : NULL;
}

static bool applies(const Action *action, const char *option) {
    for (const char *const *name = action->options; name && *name; name++)
        if (text_equal(*name, option))
            return true;
    return text_equal(option, "json") || text_equal(option, "config");
}

Status action_run(const char *command, const Action *actions, bool first_is_default, const Invocation *invocation,
                  Error *error) {
    const Action *action = actions;
    Invocation rest = *invocation;
    while (action->name && !text_equal(action->name, operand_at(invocation, 0)))
        action++;
    if (action->name) {
        rest.operands.items++;
        rest.operands.count--;
    } else if (first_is_default) {
        action = actions;
    } else {
        return refuse(error, "%s cannot '%s': see 'millwatch %s --help'", command, operand_at(invocation, 0), command);
    }
    if (rest.operands.count < action->min_operands)
        return refuse(error, "%s %s needs more arguments: see 'millwatch %s --help'", command, action->name, command);
    if (rest.operands.count > action->max_operands)
        return refuse(error, "unexpected argument '%s': see 'millwatch %s --help'",
                      operand_at(&rest, action->max_operands), command);
    for (size_t i = 0; i < rest.options.count; i++)
        if (!applies(action, rest.options.items[i].name))
            return refuse(error, "%s %s takes no --%s", command, action->name, rest.options.items[i].name);
    return action->run(&rest, error);
}
