#include "daemon/cli/ask.h"

static Status read_settings(const Invocation *invocation, json_t *settings, Error *error) {
    const char *word;
    for (size_t i = 0; (word = option_repeat(invocation, "set", i)); i++) {
        const char *equals = strrchr(word, '=');
        double value;
        if (!equals || !number_parse(equals + 1, &value))
            return refuse(error, "--set takes NAME=NUMBER, with a decimal point, not '%.80s'", word);
        if (json_object_getn(settings, word, (size_t)(equals - word)))
            return refuse(error, "--set %.80s: that input is set already", word);
        if (json_object_setn_new(settings, word, (size_t)(equals - word), json_real(value)) != 0)
            return refuse(error, "--set: the name is not UTF-8");
    }
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(json_t) request = request_from_options(invocation, "advise", (const char *[]){"minimize", NULL});
    request_set_text(request, "monitor", invocation->operands.items[0]);
    if (option_given(invocation, "risk")) {
        double risk = 0;
        TRY(option_number(invocation, "risk", (Range){0.0001, 0.5}, &risk, error));
        json_object_set_new(request, "risk", json_real(risk));
    }
    if (option_given(invocation, "set")) {
        if (option_given(invocation, "risk") || option_given(invocation, "minimize"))
            return refuse(error, "--set asks a what-if, to which --risk and --minimize do not apply");
        json_object_set_new(request, "set", json_object());
        TRY(read_settings(invocation, json_object_get(request, "set"), error));
    }
    return tell_service(invocation, TAKE(request), error);
}

const Command command_advise = {
    .name = "advise",
    .summary = "Suggest the cheapest safe settings of a monitor's adjustable inputs",
    .usage = "MONITOR|LINE [--risk FRACTION] [--minimize cost|target]\nMONITOR|LINE --set NAME=VALUE...",
    .description = "Suggests the cheapest settings of a monitor's adjustable inputs at which all the line's\n"
                   "properties meet their limits, and names the limit that prevents a cheaper setting. It works\n"
                   "from the running service's present state, and stays within what the models have seen of the\n"
                   "present product. It suggests no saving that could harm a property whose failed-board alert is\n"
                   "active. Nothing is written to a PLC.",
    .options = (const Option[]){{"risk", "FRACTION", "the allowed chance of being past a limit (default 0.01)"},
                                {"minimize", "WHAT", "cost (the default for a lab target), or target"},
                                {"set", "NAME=VALUE", "show what would happen at this setting; may repeat"},
                                {0}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
