/* What a command of `millwatch` is made of. Each file commands/NAME.c defines `const Command command_NAME`, and
 * main.c puts it in a group. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/timestamp.h"
#include "config/config.h"

typedef struct {
    const char *name;     /* without the dashes */
    const char *argument; /* its name in the help, or NULL for a flag */
    const char *help;
} Option;

typedef struct {
    const char *name, *value;
} GivenOption;

typedef struct {
    const char *config_path;
    bool config_given; /* by -c */
    bool json;
    ARRAY(const char *) operands;
    size_t first_after_dashes; /* the first operand that followed "--", or NONE */
    ARRAY(GivenOption) options;
} Invocation;

typedef struct {
    const char *name;
    const char *summary;          /* one line, for the list of commands */
    const char *usage;            /* what follows the name; one line for each form */
    const char *description;      /* for --help; may be NULL */
    const Option *options;        /* ends with an empty one; may be NULL */
    const Option *shared_options; /* a second such list, common to several commands */
    size_t min_operands, max_operands;
    bool takes_short_name; /* its last operand may be IB for press1.IB */
    /* The caller prints the error's message, unless it is empty. */
    Status (*run)(const Invocation *invocation, Error *error);
} Command;

/* Parses the words after the command's name, and runs it or prints its help. */
Status command_run(const Command *command, Invocation *invocation, int argc, char **argv, Error *error);

bool option_given(const Invocation *invocation, const char *name);

/* The last value given, or NULL. */
const char *option_text(const Invocation *invocation, const char *name);

/* The values of an option that may repeat, from 0; NULL after the last. */
const char *option_repeat(const Invocation *invocation, const char *name, size_t index);

/* These leave the output as it is when the option was not given. */
Status option_required(const Invocation *invocation, const char *name, const char **text, Error *error);
Status option_number(const Invocation *invocation, const char *name, Range allowed, double *number, Error *error);
Status option_count(const Invocation *invocation, const char *name, Range allowed, size_t *count, Error *error);
Status option_duration(const Invocation *invocation, const char *name, Duration *duration, Error *error);
Status option_time(const Invocation *invocation, const char *name, Time *time, Error *error);

/* Loads the config, printing all its mistakes, and makes its zone the local one unless --timezone was given. */
Status invocation_config(const Invocation *invocation, Config **config, Error *error);

/* The index of the monitor that a user named, or a message that lists the monitors. */
Status named_monitor(const Config *config, const char *name, size_t *monitor, Error *error);

/* The whole name of the one monitor that has this short name, for the caller to free. NULL if there is none, if the
 * name is also something else's, or if the config has mistakes. */
Status whole_monitor_name(const Invocation *invocation, const char *name, char **whole, Error *error);

/* Refuses to let an output replace a file that the command reads or has written. Either path may be NULL. */
Status refuse_same_file(const char *output, const char *other, Error *error);

/* The same for the config and its store. */
Status refuse_site_file(const char *output, const Config *config, Error *error);
