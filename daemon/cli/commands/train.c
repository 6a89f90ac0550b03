#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/plain_text.h"
#include "daemon/cli/model_print.h"
#include "daemon/cli/table_options.h"
#include "daemon/cli/train_report.h"
#include "daemon/cli/training_table.h"
#include "models/parallel.h"
#include "models/train.h"

static const Option options[] = {
    {"target", "COLUMN", "what to predict; may repeat"},
    {"out", "MODEL", "the model file to write"},
    {"method", "auto|svr|nn|ridge", "auto (default) compares the three and their averages"},
    {"search", "grid|fast|fish", "how the SVR's settings are found (default grid)"},
    {"screen", "gra|gra-mean|off", "drop inputs by grey relational grade where that helps (default gra)"},
    {"evolve", "off|weights|split|both", "genetic algorithms for the network (default off)"},
    {"ignore", "COLUMN", "not an input; may repeat"},
    {"pin", "COLUMN", "an input that is never screened out; may repeat"},
    {"skip-incomplete", NULL, "leave out rows with a missing number"},
    {"holdout", "FRACTION", "keep the last rows out of all fitting and choosing, and score on them"},
    {"report", "FILE.html", "draw the fit, the grades and the search"},
    {"folds", "N", "blocks for cross-validation, in file order (default 5)"},
    {"seed", "N", "the same seed gives the same model (default 1)"},
    {"threads", "N", "default: the processors, up to 8; it does not change the model"},
    {"scaling", "range|standard", "to [0, 1] (default; a network to [-1, 1]), or to mean 0 and deviation 1"},
    {"c", "LIST", "SVR: the values of C to try, with commas between"},
    {"gamma", "LIST", "SVR: the kernel's 1 / (2 sigma^2)"},
    {"epsilon", "LIST", "SVR: the tube's half width"},
    {"hidden", "LIST", "network: hidden neurons (default 4,8,16)"},
    {"decay", "LIST", "network: weight decay"},
    {"penalty", "LIST", "ridge: the penalty"},
    {"networks", "N", "network: how many are averaged (default 10)"},
    {"epochs", "N", "network: the most for one (default 400)"},
    {"patience", "N", "network: stop after so many epochs without gain on validation rows; 0 never (default 50)"},
    {"population", "N", "evolution: individuals (default 10)"},
    {"generations", "N", "evolution: the most (default 100)"},
    {"stall", "N", "evolution: stop after so many generations without gain (default 15)"},
    {0}};

static Status read_list(const Invocation *invocation, const char *key, TrainSettings *settings, Error *error) {
    AUTO_FREE char *copy = text_copy(option_text(invocation, key));
    AUTO_FREE double *values = NEW(double, copy ? strlen(copy) + 1 : 0);
    size_t count = 0;
    for (char *rest = copy, *word; (word = strsep(&rest, ","));)
        if (!number_parse(word + strspn(word, " "), &values[count++]))
            return refuse(error, "--%s takes numbers with commas between, such as 1,4,16; '%s' is none", key, word);
    return train_set_list(settings, key, values, count, error);
}

static void show_progress(void *context, const char *stage, double fraction) {
    (void)context;
    fprintf(stderr, "\r\033[K%s: %.0f%%", stage, 100 * fraction);
}

static Status read_settings(const Invocation *invocation, TrainSettings *settings, Error *error) {
    static const char *const words[] = {"method", "search", "screen", "evolve", "scaling"};
    static const char *const lists[] = {"c", "gamma", "epsilon", "hidden", "decay", "penalty"};
    size_t seed = settings->seed;
    const struct {
        const char *name;
        Range allowed;
        size_t *value;
    } counts[] = {
        {"folds", {2, 100}, &settings->folds},           {"seed", {0, 1e15}, &seed},
        {"threads", {1, 64}, &settings->threads},        {"networks", {1, 100}, &settings->networks},
        {"epochs", {10, 1e5}, &settings->epochs},        {"patience", {0, 1e5}, &settings->patience},
        {"population", {4, 200}, &settings->population}, {"generations", {1, 1e4}, &settings->generations},
        {"stall", {1, 1e4}, &settings->stall},
    };
    settings->threads = usual_threads();
    for (size_t i = 0; i < COUNT_OF(words); i++)
        TRY(train_set_word(settings, words[i], option_text(invocation, words[i]), error));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        TRY(read_list(invocation, lists[i], settings, error));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        TRY(option_count(invocation, counts[i].name, counts[i].allowed, counts[i].value, error));
    settings->seed = seed;
    settings->progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    return OK;
}

/* Before the work, so that none is lost to a mistyped path. */
static Status check_output(const Invocation *invocation, const char *path, Error *error) {
    AUTO(OutputFile) trial = NULL;
    if (text_equal(path, "-"))
        return refuse(error, "the summary goes to standard output, so --out and --report need files");
    TRY(refuse_same_file(path, invocation->operands.items[0], error));
    struct stat found;
    const bool is_stream = path && stat(path, &found) == 0 && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode);
    return path && !is_stream ? output_file_open(path, &trial, error) : OK;
}

static void add_holdout_scores(json_t *description, const Dataset *holdout, const double *predictions) {
    for (size_t output = 0; holdout->rows && output < holdout->outputs; output++) {
        const Scores scores = scores_of(holdout->y + output, predictions + output, holdout->rows, holdout->outputs);
        json_object_set_new(json_array_get(json_object_get(description, "targets"), output), "holdout",
                            scores_to_json(&scores));
        if (output == 0)
            json_object_set_new(description, "holdout", scores_to_json(&scores));
    }
}

static Status present(const Invocation *invocation, const Model *model, const Dataset *holdout, Error *error) {
    AUTO(json_t) description = model_describe(model);
    AUTO_FREE double *predictions = NEW(double, (holdout->rows * holdout->outputs));
    model_predict_rows(model, holdout->x, holdout->rows, predictions);
    add_holdout_scores(description, holdout, predictions);
    if (invocation->json)
        json_print(description, stdout);
    else
        model_description_print(description, stdout);
    fflush(stdout);
    const json_t *warnings = json_object_get(description, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        AUTO_FREE char *warning = text_copy(json_string_value(json_array_get(warnings, i)));
        fprintf(stderr, "millwatch: warning: %s\n", text_make_plain(warning));
    }
    const char *report = option_text(invocation, "report");
    return report ? write_train_report(model, description, holdout, predictions, report, error) : OK;
}

static Status run(const Invocation *invocation, Error *error) {
    TrainSettings settings = train_defaults();
    const char *out = NULL, *target = NULL, *report = option_text(invocation, "report");
    double fraction = 0;
    TRY(option_required(invocation, "target", &target, error));
    TRY(option_required(invocation, "out", &out, error));
    TRY(option_number(invocation, "holdout", (Range){0, 0.9}, &fraction, error));
    TRY(read_settings(invocation, &settings, error));
    TRY(check_output(invocation, out, error));
    TRY(check_output(invocation, report, error));
    TRY(refuse_same_file(report, out, error));

    AUTO(Dataset) rows = NULL;
    AUTO_FREE bool *pinned = NULL;
    TRY(read_training_table(invocation, &rows, &pinned, error));
    settings.pinned = pinned;
    const size_t held = (size_t)ceil(fraction * (double)rows->rows - 1e-9);
    const Dataset training = dataset_slice(rows, 0, rows->rows - held),
                  holdout = dataset_slice(rows, training.rows, held);
    AUTO(Model) model = NULL;
    const Status status = train_model(&training, &settings, &model, error);
    if (settings.progress)
        fputs("\r\033[K", stderr);
    TRY(error_context(status, error, "%s", invocation->operands.items[0]));
    TRY(model_save(model, out, error));
    return present(invocation, model, &holdout, error);
}

const Command command_train = {
    .name = "train",
    .summary = "Train a model on a table",
    .usage = "TABLE --target COLUMN --out MODEL",
    .description = "Trains a model on a table. Every other column of numbers, except the time, is a candidate\n"
                   "input. Lists of settings apply to the scaled inputs and target. Without a list, the search uses\n"
                   "values that suit the data. SVR stands for support vector regression.",
    .options = options,
    .shared_options = table_option_list,
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
