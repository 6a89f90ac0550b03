#include <unistd.h>

#include "base/file.h"
#include "base/plain_text.h"
#include "daemon/cli/init/config_text.h"
#include "daemon/cli/init/properties.h"
#include "daemon/cli/init/tags.h"
#include "daemon/cli/table_options.h"

#define USUAL_PATH "millwatch.yaml"

static const char *shell_word(Draft *draft, const char *text) {
    if (*text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:=,+-")])
        return text;
    char *word = arena_allocate(draft->arena, 4 * strlen(text) + 3, 1), *end = stpcpy(word, "'");
    for (; *text; text++)
        end = stpcpy(end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    *end = '\'';
    return word;
}

/* The files and the options that say how to read them, as `import` and `replay` take them. */
static const char *file_words(const Invocation *invocation, Draft *draft) {
    const char *words = "";
    for (size_t i = 0; i < invocation->operands.count; i++)
        words = draft_text(draft, "%s %s", words, shell_word(draft, invocation->operands.items[i]));
    if (!option_repeat(invocation, "lab", 1))
        words = draft_text(draft, "%s --lab %s", words, shell_word(draft, draft->properties.items[0].sheet));
    for (size_t i = 0; option_repeat(invocation, "lab", 1) && i < draft->properties.count; i++) {
        const DraftProperty *property = &draft->properties.items[i];
        const char *option = draft_text(draft, DRAFT_LINE ".%s=%s", property->name, property->sheet);
        words = draft_text(draft, "%s --lab %s", words, shell_word(draft, option));
    }
    for (const GivenOption *given = invocation->options.items;
         given < invocation->options.items + invocation->options.count; given++)
        for (const Option *option = table_option_list; option->name; option++)
            if (text_equal(given->name, option->name) && !text_equal(given->name, "reported-after"))
                words = draft_text(draft, "%s --%s%s%s", words, option->name, option->argument ? "=" : "",
                                   option->argument ? shell_word(draft, given->value) : "");
    return words;
}

/* A replay trains on the first half of the history, and is scored on the second. */
static json_t *next_commands(const Invocation *invocation, Draft *draft, const char *path, const HistoryFiles *files) {
    const char *program = draft_text(draft, "millwatch -c %s", shell_word(draft, path)),
               *words = file_words(invocation, draft);
    const Time first = history_files_first(files), length = history_files_last(files) - first;
    const Time middle = time_floor(first + length / 2, length > 8 * DAY ? DAY : SECOND);
    return json_pack("[ooo]", json_from_text(draft_text(draft, "%s check", program)),
                     json_from_text(draft_text(draft, "%s replay%s --start %s --report replay.html", program, words,
                                               time_iso(middle).text)),
                     json_from_text(draft_text(draft, "%s import%s", program, words)));
}

static void print_guesses(const Draft *draft, bool to_do, FILE *out) {
    size_t index, printed = 0;
    const json_t *guess;
    json_array_foreach (draft->guesses, index, guess) {
        const char *about = json_get_text(guess, "about");
        if (text_equal(about, "to do") != to_do)
            continue;
        fputs(printed++ ? "" : to_do ? "\nLeft to you:\n" : "\nGuessed, for you to check:\n", out);
        fprintf(out, "  %-*s%s.\n", to_do ? 0 : 11, to_do ? "" : about, json_get_text(guess, "guess"));
    }
}

static void report(const Draft *draft, const char *path, json_t *next, bool as_json, FILE *out) {
    AUTO(json_t) result =
        json_pack("{so sO sO}", "config", json_from_text(path), "guesses", draft->guesses, "next", next);
    if (as_json) {
        json_print(result, out);
        return;
    }
    fprintf(out, "Wrote %s.\n", out == stdout ? path : "the config");
    print_guesses(draft, false, out);
    print_guesses(draft, true, out);
    fputs("\nNext:\n", out);
    for (size_t i = 0; i < json_array_size(next); i++)
        fprintf(out, "  %s\n", text_make_plain(arena_text(draft->arena, json_string_value(json_array_get(next, i)))));
}

static Status read_sheets(const Invocation *invocation, Draft *draft, const TableOptions *table, Error *error) {
    const char *option;
    TRY(option_required(invocation, "lab", &option, error));
    /* A sheet is read once for each property, and would repeat its notes. `import` gives them. */
    TableOptions quiet = *table;
    quiet.notes = NULL;
    for (size_t i = 0; (option = option_repeat(invocation, "lab", i)); i++) {
        AUTO_FREE char *name = NULL;
        const char *path = lab_option_split(option, &name);
        TRY(draft_add_properties(draft, path, name, &quiet, error));
    }
    return draft->properties.count ? OK : refuse(error, "the lab sheet has no results");
}

static void list_ignored(const Invocation *invocation, Draft *draft) {
    ARENA_RESERVE(draft->arena, draft->ignored, invocation->options.count);
    for (const char *name; (name = option_repeat(invocation, "ignore", draft->ignored.count));)
        PUSH(draft->ignored, arena_text(draft->arena, name));
    draft->ignored_found = arena_allocate(draft->arena, draft->ignored.count, sizeof(bool));
}

/* A watched folder has no command line to take them from. */
static void keep_reading_options(const Invocation *invocation, Draft *draft) {
    static const char *const keys[][2] = {{"sheet", "sheet"}, {"encoding", "encoding"},    {"decimal", "decimal"},
                                          {"dates", "dates"}, {"day-starts", "day_start"}, {"missing", "missing"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        AUTO(json_t) texts = json_array();
        for (const char *text; (text = option_repeat(invocation, keys[i][0], json_array_size(texts)));)
            json_array_append_new(texts, json_from_text(text));
        while (json_array_size(texts) > 1 && !text_equal(keys[i][0], "missing"))
            json_array_remove(texts, 0);
        if (json_array_size(texts))
            json_object_set(draft->reading, keys[i][1], texts);
    }
}

static Status check_ignored(const Draft *draft, Error *error) {
    for (size_t i = 0; i < draft->ignored.count; i++)
        if (!draft->ignored_found[i])
            return refuse(error, "--ignore: the files have no column '%.80s'", draft->ignored.items[i]);
    return OK;
}

/* What is written must load, whatever the files' headings were. */
static Status check_text(const char *path, const char *text, Error *error) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (config_parse(path, text, strlen(text), &config, &mistakes) != OK)
        return refuse(error, "these files give no valid config; --ignore leaves a column out. %.*s",
                      (int)strcspn(mistakes, "\n"), mistakes);
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    const char *path = option_text(invocation, "out");
    path = path ? path : invocation->config_given ? invocation->config_path : USUAL_PATH;
    const bool to_output = text_equal(path, "-");
    if (!to_output && access(path, F_OK) == 0)
        return refuse(error, "%s exists, and is left as it is: remove it, or name another file with --out", path);
    TableOptions table;
    TRY(invocation_table_options(invocation, &table, error));
    AUTO(Draft) draft = draft_create();
    list_ignored(invocation, draft);
    keep_reading_options(invocation, draft);
    TRY(read_sheets(invocation, draft, &table, error));
    AUTO(HistoryFiles) files = NULL;
    TRY(history_files_open(invocation->operands.items, invocation->operands.count, &table, &files, error));
    TRY(draft_add_tags(draft, files, error));
    TRY(check_ignored(draft, error));
    const char *timezone = option_text(invocation, "timezone");
    if (!timezone)
        draft_guess(draft, "timezone", "The system's, for any time without an offset; --timezone names another");
    AUTO_FREE char *text = draft_config_text(draft, timezone);
    TRY(check_text(path, text, error));
    TRY(file_write(path, text, strlen(text), error));
    AUTO(json_t) next = next_commands(invocation, draft, to_output ? USUAL_PATH : path, files);
    report(draft, path, next, invocation->json, to_output ? stderr : stdout);
    return OK;
}

const Command command_init = {
    .name = "init",
    .summary = "Write a first config from a history and a lab sheet",
    .usage = "HISTORY... --lab SHEET [--out FILE]",
    .description = "Writes a first config from a history and a lab sheet. It guesses the tags, when the line runs,\n"
                   "the products and their codes, and the lab's properties with their specimens. It then says what\n"
                   "it guessed and what to run next. It never replaces a file.",
    .options = (const Option[]){{"lab", "[PROPERTY=]SHEET", "the lab's results; may repeat, for other properties"},
                                {"ignore", "COLUMN", "leave out this tag or property; may repeat"},
                                {"out", "FILE", "the config to write, or - (default: that of -c, else " USUAL_PATH ")"},
                                {0}},
    .shared_options = table_option_list,
    .min_operands = 1,
    .max_operands = NONE,
    .run = run,
};
