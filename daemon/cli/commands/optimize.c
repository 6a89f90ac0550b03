#include <math.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/json.h"
#include "base/wall_clock.h"
#include "daemon/cli/optimize/measure.h"
#include "daemon/cli/optimize/trial_files.h"
#include "daemon/cli/table_options.h"
#include "daemon/store/state_dir.h"
#include "models/reinforcement.h"
#include "rows/names.h"

enum { MAX_BUDGET = 1000, SHOWN_DIGITS = 6 };

#define DEFAULT_GOAL_PERCENT 0.99

typedef struct {
    const Invocation *invocation;
    Problem problem;
    const char *names[MAX_VARIED];
    Trials trials;
    char *journal_path;
    TrialJournal *journal;
} Run;

static void run_release(Run *run) {
    for (size_t k = 0; k < MAX_VARIED; k++)
        free((void *)run->names[k]);
    trial_journal_close(run->journal);
    free(run->journal_path);
    free(run->trials.items);
}

static Status add_varied(Run *run, const char *option, Error *error) {
    Problem *problem = &run->problem;
    const size_t k = problem->dimensions;
    if (k == MAX_VARIED)
        return refuse(error, "--vary can be given at most %d times", MAX_VARIED);
    char *name = text_copy(option), *low = strchr(name, '='), *high = low ? strchr(low, ':') : NULL;
    run->names[k] = name;
    if (high)
        *low++ = *high++ = '\0';
    if (!high || !*name || !number_parse(low, &problem->low[k]) || !number_parse(high, &problem->high[k]))
        return refuse(error, "--vary takes NAME=LO:HI, as in speed=1.5:3.5, not '%s'", option);
    const double size = fmax(fabs(problem->low[k]), fabs(problem->high[k]));
    if (problem->high[k] - problem->low[k] <= fmax(size * 1e-9, 1 / LARGEST_MAGNITUDE) || size > LARGEST_MAGNITUDE)
        return refuse(error, "--vary %s: LO must be below HI, and both within 1e100", option);
    if (column_find(name, run->names, k) != NONE || is_one_of(name, "measured|predicted"))
        return refuse(error, "--vary: the name '%s' is taken", name);
    problem->dimensions++;
    return OK;
}

static Status read_problem(Run *run, Error *error) {
    const Invocation *invocation = run->invocation;
    Problem *problem = &run->problem;
    const char *option;
    TRY(option_required(invocation, "vary", &option, error));
    while ((option = option_repeat(invocation, "vary", problem->dimensions)))
        TRY(add_varied(run, option, error));
    problem->maximize = option_given(invocation, "maximize");
    if (problem->maximize == option_given(invocation, "minimize"))
        return refuse(error, "give either --minimize or --maximize");
    size_t seed = 1;
    double goal = DEFAULT_GOAL_PERCENT;
    TRY(option_required(invocation, "budget", &option, error));
    TRY(option_count(invocation, "budget", (Range){1, MAX_BUDGET}, &problem->budget, error));
    TRY(option_count(invocation, "seed", (Range){0, 1e15}, &seed, error));
    TRY(option_number(invocation, "goal", (Range){0, 100}, &goal, error));
    problem->seed = seed;
    problem->goal = goal / 100;
    return OK;
}

static Status read_earlier_trials(Run *run, Error *error) {
    TableOptions table;
    const char *path;
    TRY(invocation_table_options(run->invocation, &table, error));
    for (size_t i = 0; (path = option_repeat(run->invocation, "trials", i)); i++)
        TRY(trials_read(path, &table, run->names, run->problem.dimensions, option_text(run->invocation, "result"),
                        &run->trials, error));
    return OK;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return XXH64(text, strlen(text) + 1, hash);
}

/* The same experiment, started from the same folder, finds the same journal. */
static Status default_journal_path(const Run *run, char **path, Error *error) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME"), *option;
    AUTO_FREE char *folder = state && *state ? text_format("%s/millwatch", state)
                                             : text_format("%s/.local/state/millwatch", home ? home : ".");
    TRY(error_context(state_dir_make(folder, error), error, "no place for the journal (--journal names one)"));
    AUTO_FREE char *here = get_current_dir_name();
    uint64_t hash = hash_text(run->problem.seed * 2 + run->problem.maximize, here ? here : "");
    for (size_t i = 0; (option = option_repeat(run->invocation, "vary", i)); i++)
        hash = hash_text(hash, option);
    for (size_t i = 0; i < run->invocation->operands.count; i++)
        hash = hash_text(hash, run->invocation->operands.items[i]);
    *path = text_format("%s/optimize-%016llx.csv", folder, (unsigned long long)hash);
    return OK;
}

static Status open_journal(Run *run, Error *error) {
    run->journal_path = text_copy(option_text(run->invocation, "journal"));
    if (!run->journal_path)
        TRY(default_journal_path(run, &run->journal_path, error));
    TRY(trial_journal_open(run->journal_path, run->names, run->problem.dimensions, &run->trials, &run->journal, error));
    if (optimize_spent(&run->trials))
        fprintf(stderr, "Resuming after the %zu trials in %s; delete it to start afresh.\n",
                optimize_spent(&run->trials), run->journal_path);
    return OK;
}

/* A finished run's own journal is put aside, so that the next run measures anew. */
static Status retire_journal(Run *run, Error *error) {
    if (!option_given(run->invocation, "journal")) {
        AUTO_FREE char *active = run->journal_path;
        run->journal_path =
            text_format("%.*s-%s.csv", (int)(strlen(active) - strlen(".csv")), active, time_iso(wall_clock_now()).text);
        if (rename(active, run->journal_path) != 0)
            return fail(error, "cannot rename %s: %m", active);
    }
    fprintf(stderr, "The trials are in %s.\n", run->journal_path);
    return OK;
}

static Status measure_trial(const Run *run, Trial *trial, Error *error) {
    const size_t fixed = run->invocation->operands.count, dimensions = run->problem.dimensions;
    AUTO_FREE char **words = NEW(char *, fixed + dimensions + 1);
    memcpy(words, run->invocation->operands.items, fixed * sizeof *words);
    for (size_t k = 0; k < dimensions; k++)
        words[fixed + k] = text_format("%s=%s", run->names[k], number_text(trial->settings[k]).text);
    const Status status = measure_with(words, &trial->measured, error);
    for (size_t k = 0; k < dimensions; k++)
        free(words[fixed + k]);
    return status;
}

static void print_settings(const Run *run, const Trial *trial, FILE *stream) {
    for (size_t k = 0; k < run->problem.dimensions; k++)
        fprintf(stream, "%s%s=%s", k ? " " : "", run->names[k], number_text(trial->settings[k]).text);
}

static void print_values(const Trial *trial, FILE *stream) {
    const Verification check =
        reinforcement_verify((ReinforcementRule){.measure = ERROR_RELATIVE}, &trial->predicted, &trial->measured, 1);
    fprintf(stream, "measured %s", number_rounded(trial->measured, SHOWN_DIGITS).text);
    if (isfinite(check.error))
        fprintf(stream, ", predicted %s (%.2f%% off)", number_rounded(trial->predicted, SHOWN_DIGITS).text,
                100 * check.error);
}

static Status run_round(Run *run, NextStep step, Trial trial, Error *error) {
    const size_t done = optimize_spent(&run->trials);
    const Status status = measure_trial(run, &trial, error);
    fprintf(stderr, "%3zu/%zu %-6s ", done + 1, run->problem.budget, step == NEXT_SPREAD ? "start" : "verify");
    print_settings(run, &trial, stderr);
    fputs(": ", stderr);
    if (status != OK) {
        fprintf(stderr, "no result\nThe %zu trials so far are in %s: the same command goes on from there.\n", done,
                run->journal_path);
        return status;
    }
    PUSH(run->trials, trial);
    print_values(&trial, stderr);
    fputs(optimize_best(&run->problem, &run->trials) == &run->trials.items[run->trials.count - 1] ? ", best so far\n"
                                                                                                  : "\n",
          stderr);
    return trial_journal_add(run->journal, &trial, error);
}

static void print_result(const Run *run, const Trial *best, bool goal_met) {
    const size_t spent = optimize_spent(&run->trials);
    if (!run->invocation->json) {
        print_settings(run, best, stdout);
        putchar('\n');
        print_values(best, stdout);
        printf("\n%zu evaluations; %s\n", spent, goal_met ? "the error goal is met" : "the budget is spent");
        return;
    }
    json_t *settings = json_object();
    for (size_t k = 0; k < run->problem.dimensions; k++)
        json_object_set_new(settings, run->names[k], json_from_number(best->settings[k]));
    AUTO(json_t) result =
        json_pack("{so so so sI ss so}", "settings", settings, "predicted", json_from_number(best->predicted),
                  "measured", json_from_number(best->measured), "evaluations", (json_int_t)spent, "ended_by",
                  goal_met ? "goal" : "budget", "journal", json_from_text(run->journal_path));
    json_print(result, stdout);
}

static Status run_optimize(const Invocation *invocation, Error *error) {
    __attribute__((cleanup(run_release))) Run run = {.invocation = invocation};
    TRY(read_problem(&run, error));
    TRY(read_earlier_trials(&run, error));
    TRY(open_journal(&run, error));
    Trial trial;
    NextStep step;
    while ((step = optimize_next(&run.problem, &run.trials, &trial)) == NEXT_SPREAD || step == NEXT_VERIFY)
        TRY(run_round(&run, step, trial, error));
    const Trial *best = optimize_best(&run.problem, &run.trials);
    if (!best)
        return refuse(error, "the budget is spent, but no trial in %s lies within these ranges", run.journal_path);
    TRY(retire_journal(&run, error));
    print_result(&run, best, step == NEXT_GOAL_MET);
    return OK;
}

const Command command_optimize = {
    .name = "optimize",
    .summary = "Find the best settings in few trials, with a program that measures them",
    .usage = "--vary NAME=LO:HI... --minimize|--maximize --budget N -- PROGRAM [ARG...]",
    .description = "Looks for the best settings in few trials. It runs PROGRAM without a shell, adds one NAME=VALUE\n"
                   "argument for each setting, and reads the last number that the program prints. After some trials\n"
                   "spread over the ranges, it repeatedly fits a model and measures the most promising settings,\n"
                   "until it reaches the goal or the budget. Run the same command again to continue an interrupted\n"
                   "run.",
    .options =
        (const Option[]){{"vary", "NAME=LO:HI", "a setting and its range; may repeat"},
                         {"minimize", NULL, "look for the lowest number"},
                         {"maximize", NULL, "look for the highest number"},
                         {"budget", "N", "the most times to run PROGRAM"},
                         {"goal", "PERCENT", "the prediction error to end at (default 0.99; 0 spends the budget)"},
                         {"seed", "N", "for the start and the searches (default 1)"},
                         {"trials", "TABLE", "earlier trials to start from, a column for each setting; may repeat"},
                         {"result", "COLUMN", "the measured column of those tables"},
                         {"journal", "FILE", "where to keep the trials (default: in ~/.local/state/millwatch)"},
                         {0}},
    .shared_options = table_option_list,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_optimize,
};
