#include "daemon/cli/command.h"

#define COMMAND(name) extern const Command command_##name;
#include "command_list.inc"
#undef COMMAND

static const Command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "command_list.inc" /* NOLINT(readability-duplicate-include) */
    NULL};

static void print_help(FILE *stream) {
    fputs("Usage: millwatch [-c CONFIG] COMMAND [ARGUMENT...]\n\nCommands:\n", stream);
    for (const Command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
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
    for (const Command *const *command = commands; *command; command++)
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
