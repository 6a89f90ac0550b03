#include "daemon/cli/command.h"

extern const Command command_init, command_check, command_probe, command_import, command_replay, command_reload,
    command_status, command_alerts, command_ack, command_shelve, command_explain, command_advise, command_lab,
    command_quality, command_holds, command_board, command_why, command_report, command_export, command_baseline,
    command_gauge, command_exclude, command_note, command_settle, command_backup, command_web, command_publish,
    command_models, command_retrain, command_rollback, command_pin, command_demo, command_simulate, command_train,
    command_predict, command_optimize;

enum { MOST_IN_A_GROUP = 6 };

/* By who does what, in the order of use. millwatch(1) has the same sections. */
static const struct {
    const char *title;
    const Command *commands[MOST_IN_A_GROUP + 1]; /* ends with NULL */
} groups[] = {
    {"Commissioning",
     {&command_init, &command_check, &command_probe, &command_import, &command_replay, &command_reload}},
    {"Operators", {&command_status, &command_alerts, &command_ack, &command_shelve, &command_explain, &command_advise}},
    {"The lab", {&command_lab, &command_quality}},
    {"Quality and production", {&command_holds, &command_board, &command_why, &command_report, &command_export}},
    {"Maintenance and plant changes",
     {&command_baseline, &command_gauge, &command_exclude, &command_note, &command_settle}},
    {"Running the line PC", {&command_backup, &command_web, &command_publish}},
    {"Looking after the models", {&command_models, &command_retrain, &command_rollback, &command_pin}},
    {"Without a plant", {&command_demo, &command_simulate, &command_train, &command_predict, &command_optimize}},
};

static void print_help(FILE *stream) {
    fputs("Usage: millwatch [-c CONFIG] COMMAND [ARGUMENT...]\n", stream);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        fprintf(stream, "\n%s:\n", groups[i].title);
        for (const Command *const *command = groups[i].commands; *command; command++)
            fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n'millwatch COMMAND --help' describes one; 'millwatch --version' prints the version.\n", stream);
}

/* Options may stand before the command's name; only the config's takes a value. */
static int find_command_word(int argc, char **argv) {
    int word = 1;
    while (word < argc && argv[word][0] == '-')
        word += text_equal(argv[word], "-c") || text_equal(argv[word], "--config") ? 2 : 1;
    return word;
}

static Status run_without_command(const char *last_word) {
    if (text_equal(last_word, "--version")) {
        puts("millwatch " MILLWATCH_VERSION);
        return OK;
    }
    const bool asked = text_equal(last_word, "--help") || text_equal(last_word, "-h") || text_equal(last_word, "help");
    print_help(asked ? stdout : stderr);
    return asked ? OK : REFUSED;
}

static Status run(int argc, char **argv, Invocation *invocation, Error *error) {
    const int word = find_command_word(argc, argv);
    if (word >= argc || text_equal(argv[word], "help"))
        return run_without_command(argv[MIN(word, argc - 1)]);
    char *name = argv[word];
    memmove(argv + 2, argv + 1, (size_t)(word - 1) * sizeof *argv);
    argv[1] = name;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const Command *const *command = groups[i].commands; *command; command++)
            if (text_equal((*command)->name, name))
                return command_run(*command, invocation, argc - 1, argv + 1, error);
    return refuse(error, "unknown command '%s': see 'millwatch --help'", name);
}

int main(int argc, char **argv) {
    Invocation invocation = {0};
    Error error = {""};
    Status status = run(argc, argv, &invocation, &error);
    if (status == OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = fail(&error, "cannot write the output: %m");
    if (status != OK && error.message[0])
        fprintf(stderr, "millwatch: %s\n", error.message);
    free(invocation.operands.items);
    free(invocation.options.items);
    return (int)status;
}
