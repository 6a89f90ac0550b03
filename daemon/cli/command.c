#include "daemon/cli/command.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>

#include "base/wall_clock.h"

typedef ARRAY(Option) Options;

static void add_options(Options *all, const Option *list) {
    for (; list && list->name; list++)
        PUSH(*all, *list);
}

static void print_help(const Command *command, const Options *options) {
    const char *form = command->usage ? command->usage : "";
    for (const char *lead = "Usage:"; lead; lead = *form++ ? "      " : NULL) {
        const size_t length = strcspn(form, "\n");
        printf("%s millwatch %s %.*s\n", lead, command->name, (int)length, form);
        form += length;
    }
    printf("\n%s\n\nOptions:\n", command->description ? command->description : command->summary);
    for (size_t i = 0; i < options->count; i++) {
        const Option *option = &options->items[i];
        AUTO_FREE char *spelling = text_format("--%s %s", option->name, option->argument ? option->argument : "");
        printf("  %-26s %s\n", spelling, option->help);
    }
}

static bool is_negative_number(const char *word) {
    return word[0] == '-' && (isdigit((unsigned char)word[1]) || word[1] == '.' || word[1] == ',');
}

static Status parse_words(const Options *options, Invocation *invocation, int argc, char **argv, Error *error) {
    enum { OPERAND = 1, FIRST_OPTION = 256 };
    AUTO_FREE struct option *known = NEW(struct option, options->count + 1);
    for (size_t i = 0; i < options->count; i++)
        known[i] =
            (struct option){options->items[i].name, options->items[i].argument != NULL, NULL, FIRST_OPTION + (int)i};
    optind = 1;
    while (optind < argc) {
        const char *word = argv[optind];
        if (is_negative_number(word)) {
            PUSH(invocation->operands, argv[optind++]);
            continue;
        }
        const int found = getopt_long(argc, argv, "-:c:h", known, NULL);
        if (found == -1)
            break;
        if (found == ':')
            return refuse(error, "%s needs a value", word);
        if (found == '?')
            return refuse(error, "unknown option %s: see 'millwatch %s --help'", word, argv[0]);
        if (found == OPERAND)
            PUSH(invocation->operands, optarg);
        else if (found < FIRST_OPTION)
            PUSH(invocation->options, (GivenOption){found == 'c' ? "config" : "help", optarg});
        else
            PUSH(invocation->options, (GivenOption){known[found - FIRST_OPTION].name, optarg});
    }
    invocation->first_after_dashes = optind < argc ? invocation->operands.count : NONE;
    while (optind < argc)
        PUSH(invocation->operands, argv[optind++]);
    return OK;
}

Status command_run(const Command *command, Invocation *invocation, int argc, char **argv, Error *error) {
    static const Option common[] = {{"json", NULL, "print JSON"},
                                    {"config", "FILE", "the config, also -c (default " DEFAULT_CONFIG_PATH ")"},
                                    {"help", NULL, "print this help"},
                                    {0}};
    Options options = {0};
    add_options(&options, command->options);
    add_options(&options, command->shared_options);
    add_options(&options, common);
    AUTO_FREE Option *owned = options.items;
    options.items = owned;
    TRY(parse_words(&options, invocation, argc, argv, error));
    if (option_given(invocation, "help")) {
        print_help(command, &options);
        return OK;
    }
    if (invocation->operands.count < command->min_operands)
        return refuse(error, "%s needs more arguments: see 'millwatch %s --help'", command->name, command->name);
    if (invocation->operands.count > command->max_operands)
        return refuse(error, "unexpected argument '%s': see 'millwatch %s --help'",
                      invocation->operands.items[command->max_operands], command->name);
    invocation->json = option_given(invocation, "json");
    invocation->config_given = option_given(invocation, "config");
    invocation->config_path = invocation->config_given ? option_text(invocation, "config") : DEFAULT_CONFIG_PATH;
    TRY(zone_use(option_text(invocation, "timezone"), error));
    AUTO_FREE char *whole = NULL;
    if (command->takes_short_name && invocation->operands.count) {
        const char **last = &invocation->operands.items[invocation->operands.count - 1];
        TRY(whole_monitor_name(invocation, *last, &whole, error));
        *last = whole ? whole : *last;
    }
    return command->run(invocation, error);
}

static const GivenOption *find_last(const Invocation *invocation, const char *name) {
    for (size_t i = invocation->options.count; i-- > 0;)
        if (text_equal(invocation->options.items[i].name, name))
            return &invocation->options.items[i];
    return NULL;
}

bool option_given(const Invocation *invocation, const char *name) {
    return find_last(invocation, name) != NULL;
}

const char *option_text(const Invocation *invocation, const char *name) {
    const GivenOption *option = find_last(invocation, name);
    return option ? option->value : NULL;
}

const char *option_repeat(const Invocation *invocation, const char *name, size_t index) {
    for (size_t i = 0; i < invocation->options.count; i++)
        if (text_equal(invocation->options.items[i].name, name) && index-- == 0)
            return invocation->options.items[i].value;
    return NULL;
}

Status option_required(const Invocation *invocation, const char *name, const char **text, Error *error) {
    if (!option_given(invocation, name))
        return refuse(error, "--%s is required", name);
    *text = option_text(invocation, name);
    return OK;
}

Status option_number(const Invocation *invocation, const char *name, Range allowed, double *number, Error *error) {
    const char *text = option_text(invocation, name);
    double parsed;
    if (!text)
        return OK;
    if (!number_parse(text, &parsed) || parsed < allowed.low || parsed > allowed.high)
        return refuse(error, "--%s takes a number from %s to %s, not '%s'", name, number_text(allowed.low).text,
                      number_text(allowed.high).text, text);
    *number = parsed;
    return OK;
}

Status option_count(const Invocation *invocation, const char *name, Range allowed, size_t *count, Error *error) {
    double number = NAN;
    TRY(option_number(invocation, name, allowed, &number, error));
    if (isnan(number))
        return OK;
    if (number != floor(number))
        return refuse(error, "--%s takes a whole number, not '%s'", name, option_text(invocation, name));
    *count = (size_t)number;
    return OK;
}

Status option_duration(const Invocation *invocation, const char *name, Duration *duration, Error *error) {
    const char *text = option_text(invocation, name);
    return text ? error_context(duration_parse(text, duration, error), error, "--%s", name) : OK;
}

Status option_time(const Invocation *invocation, const char *name, Time *time, Error *error) {
    const char *text = option_text(invocation, name);
    const Time now = wall_clock_now();
    return text ? error_context(time_parse_typed(text, now, time, error), error, "--%s", name) : OK;
}
