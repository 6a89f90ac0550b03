/* Training in full: grade the inputs, tune and screen each method, choose, score, and fit. */
#include <math.h>

#include "models/grey_relation.h"
#include "models/learners/averaging.h"
#include "models/learners/row_checks.h"
#include "models/learners/screening.h"
#include "models/model_parts.h"

/* An input that explains this share of a target alone is more likely a copy of it than a cause. */
static const double suspicious_share = 0.98;

/* Of a larger table a model keeps a sample of about so many numbers, so that its file stays quick to load. */
enum { KEPT_NUMBERS = 500000 };

/* Auto makes a dozen searches, and an SVR's time grows with the square of its rows. So auto searches on fewer rows than
 * a single method does, and fits its SVR on fewer. */
enum { AUTO_SEARCH_ROWS = 2000, AUTO_SVR_ROWS = 10000, SVR_ROWS = 100000 };

typedef struct {
    const Dataset *all;      /* fitted on */
    const Dataset *sample;   /* scored on */
    const Dataset *searched; /* settings and inputs are chosen on */
    const TrainSettings *settings;
    const bool *usable;
    double *grades; /* outputs by inputs */
    Model *model;
} Training;

static json_t *notes(const Training *training, const char *key) {
    return json_object_get(training->model->training, key);
}

static void add_note(const Training *training, const char *key, char *text) {
    json_array_append_new(notes(training, key), json_from_text(text));
    free(text);
}

static void note_inputs(const Training *training) {
    const Dataset *rows = training->sample;
    for (size_t input = 0; input < rows->inputs; input++) {
        const char *name = rows->input_names[input];
        const double *weights = training->settings->input_weights;
        if (!training->usable[input] && (!weights || weights[input] > 0))
            add_note(training, "constant_inputs", text_copy(name));
        for (size_t output = 0; training->usable[input] && output < rows->outputs; output++) {
            const double share = share_explained(rows, input, output);
            if (share >= suspicious_share)
                add_note(training, "warnings",
                         text_format("'%s' alone almost determines '%s' (%.1f%% of its variance): if it is computed "
                                     "from the target or known only afterwards, leave it out",
                                     name, rows->output_names[output], 100 * share));
        }
    }
}

static Status grade_inputs(const Training *training, Error *error) {
    const Dataset *rows = training->sample;
    const GreyScale scale = training->settings->screen == SCREEN_GRA_MEAN ? GREY_MEAN : GREY_MIN_MAX;
    for (size_t output = 0; output < rows->outputs; output++) {
        double *grades = training->grades + output * rows->inputs;
        TRY(grey_relational_grades(rows, output, training->usable, scale, grades, error));
        for (size_t input = 0; input < rows->inputs; input++)
            if (training->usable[input])
                json_array_append_new(notes(training, "grades"),
                                      json_pack("{so so so}", "target", json_from_text(rows->output_names[output]),
                                                "input", json_from_text(rows->input_names[input]), "grade",
                                                json_from_number(grades[input])));
    }
    return OK;
}

static bool has_skewed_input(const Training *training) {
    const Dataset *rows = training->sample;
    for (size_t input = 0; input < rows->inputs; input++) {
        AUTO_FREE double *values = column_copy(rows->x, rows->rows, rows->inputs, input);
        if (training->usable[input] && straightening_knee(values, rows->rows) > 0)
            return true;
    }
    return false;
}

/* Puts the winner of another search in the contender's place: always, or only if it is better. */
static Status search_again(const Dataset *rows, const TrainSettings *settings, const View *view, bool always,
                           Contender **contender, Error *error) {
    AUTO(Contender) other = NULL;
    TRY(contender_search(rows, settings, view, &other, error));
    if (always || other->loss < (*contender)->loss) {
        Contender *former = *contender;
        *contender = other;
        other = former;
    }
    return OK;
}

/* The user's own lists of settings are meant for the scaling that they chose. */
static bool may_standardize(const TrainSettings *settings, Method method) {
    if (method == METHOD_SVR)
        return settings->scaling == SCALE_RANGE && !settings->c.count && !settings->gamma.count &&
               !settings->epsilon.count;
    return method == METHOD_NN && !settings->decay.count;
}

static Status try_other_views(const Training *training, const TrainSettings *settings, View view, Contender **contender,
                              Error *error) {
    view.standardize = may_standardize(settings, view.method);
    if (view.standardize)
        TRY(search_again(training->searched, settings, &view, false, contender, error));
    view.standardize = (*contender)->view.standardize;
    view.straighten = has_skewed_input(training);
    return view.straighten ? search_again(training->searched, settings, &view, false, contender, error) : OK;
}

static Status screen(const Training *training, const TrainSettings *settings, Contender **contender, Error *error) {
    const View *view = &(*contender)->view;
    const size_t inputs = training->sample->inputs;
    AUTO_FREE double *highest = NEW(double, inputs);
    for (size_t output = view->first_output; output < view->first_output + view->outputs; output++)
        for (size_t input = 0; input < inputs; input++)
            highest[input] = fmax(highest[input], training->grades[output * inputs + input]);
    return screen_inputs(training->searched, settings, highest, contender, error);
}

/* Errors are kept as the RMSE's share of the target's deviation, which suits several targets too. */
static void note_trace(const Training *training, const char *key, const View *view, const Trace *trace) {
    json_t *values = json_array();
    for (size_t i = 0; i < trace->count; i++)
        json_array_append_new(values, json_from_number(round(1e5 * sqrt(trace->items[i])) / 1e5));
    json_array_append_new(
        notes(training, key),
        json_pack("{so ss so}", "target",
                  json_from_text(view->outputs > 1 ? NULL : training->all->output_names[view->first_output]), "method",
                  method_name(view->method), "errors", values));
}

/* Evolution costs far more than a search, so it runs only for the settings and inputs that won without it. */
static Status prepare_contender(const Training *training, View view, Contender **contender, Error *error) {
    TrainSettings settings = *training->settings;
    settings.evolve = EVOLVE_OFF;
    TRY(contender_search(training->searched, &settings, &view, contender, error));
    if (settings.method == METHOD_AUTO)
        TRY(try_other_views(training, &settings, view, contender, error));
    if (settings.screen != SCREEN_OFF)
        TRY(screen(training, &settings, contender, error));
    note_trace(training, "searches", &view, &(*contender)->errors);
    const bool evolves = view.method == METHOD_NN && training->settings->evolve != EVOLVE_OFF;
    if (!evolves && training->searched->rows == training->sample->rows)
        return OK;
    settings.evolve = training->settings->evolve;
    TRY(train_set_tuning(&settings, &(*contender)->tuning, error));
    return search_again(training->sample, &settings, &(*contender)->view, true, contender, error);
}

static Status add_part(const Training *training, const Contender *contender, double share, Error *error) {
    Model *model = training->model;
    const View *view = &contender->view;
    for (size_t row = 0; row < training->sample->rows; row++)
        for (size_t k = 0; k < view->outputs; k++)
            model->out_of_fold[row * training->all->outputs + view->first_output + k] +=
                share * contender->out_of_fold[row * view->outputs + k];
    train_progress(training->settings, "final fit", 0, 1);
    PUSH(model->parts, (Part){0});
    Part *part = &model->parts.items[model->parts.count - 1];
    Trace generations = {0};
    const size_t svr_rows = training->settings->method == METHOD_AUTO ? AUTO_SVR_ROWS : SVR_ROWS;
    AUTO(Dataset) fewer =
        view->method == METHOD_SVR && training->all->rows > svr_rows ? spread_rows(training->all, svr_rows) : NULL;
    const Status status = part_fit(fewer ? fewer : training->all, training->settings, view, &contender->tuning, part,
                                   &generations, error);
    part->share = share;
    if (fewer)
        add_note(training, "notes",
                 text_format("the SVR for '%s' is fitted on %zu rows spread over the table",
                             training->all->output_names[view->first_output], fewer->rows));
    if (generations.count)
        note_trace(training, "evolution", view, &generations);
    free(generations.items);
    return status;
}

static Status train_one_method(const Training *training, View view, Error *error) {
    AUTO(Contender) contender = NULL;
    TRY(prepare_contender(training, view, &contender, error));
    return add_part(training, contender, 1, error);
}

static Status compare_methods(const Training *training, View view, Contender **contenders, Error *error) {
    for (view.method = 0; view.method < METHOD_AUTO; view.method++)
        TRY(prepare_contender(training, view, &contenders[view.method], error));
    const unsigned chosen = choose_average(training->sample, contenders, notes(training, "compared"));
    if (chosen == 1 << METHOD_RIDGE)
        add_note(training, "notes",
                 text_format("the simple model wins for '%s': neither the SVR nor the network clearly beats ridge",
                             training->all->output_names[view.first_output]));
    for (Method method = 0; method < METHOD_AUTO; method++)
        if (chosen >> method & 1)
            TRY(add_part(training, contenders[method], 1.0 / __builtin_popcount(chosen), error));
    return OK;
}

static Status train_automatically(const Training *training, View view, Error *error) {
    Contender *contenders[METHOD_AUTO] = {0};
    const Status status = compare_methods(training, view, contenders, error);
    for (Method method = 0; method < METHOD_AUTO; method++)
        contender_destroy(contenders[method]);
    return status;
}

static void score(const Training *training) {
    const Dataset *rows = training->sample;
    Model *model = training->model;
    model->scores = NEW(Scores, rows->outputs);
    for (size_t output = 0; output < rows->outputs; output++) {
        model->scores[output] = scores_of(rows->y + output, model->out_of_fold + output, rows->rows, rows->outputs);
        if (model->scores[output].r2 <= 0)
            add_note(training, "warnings",
                     text_format("on rows that it had not seen, the model predicts '%s' no better than its mean does",
                                 rows->output_names[output]));
    }
    if (training->searched->rows < training->all->rows)
        add_note(training, "notes",
                 text_format("settings come from %zu rows and scores from %zu, spread over the table's %zu",
                             training->searched->rows, rows->rows, training->all->rows));
}

static Model *start_model(const Dataset *all, const Dataset *sample, const TrainSettings *settings) {
    const size_t kept_rows = MAX(KEPT_NUMBERS / (all->inputs + all->outputs), SEARCH_MAX_ROWS);
    Model *model = model_create(spread_rows(all, kept_rows), settings->seed);
    model->validated_rows = sample->rows;
    model->measured = COPY(sample->y, sample->rows * sample->outputs);
    model->out_of_fold = NEW(double, (sample->rows * sample->outputs));
    model->training = json_pack("{sI sI s[] s[] s[] s[] s[] s[] s[]}", "rows", (json_int_t)all->rows, "folds",
                                (json_int_t)MIN(settings->folds, sample->rows), "constant_inputs", "grades", "compared",
                                "searches", "evolution", "notes", "warnings");
    return model;
}

Status train_model(const Dataset *rows, const TrainSettings *settings, Model **model, Error *error) {
    TRY(check_training_rows(rows, TRAIN_MIN_ROWS, error));
    AUTO(Dataset) sample = spread_rows(rows, SEARCH_MAX_ROWS);
    AUTO(Dataset) fewer = settings->method == METHOD_AUTO ? spread_rows(sample, AUTO_SEARCH_ROWS) : NULL;
    AUTO_FREE bool *usable = NULL;
    TRY(usable_inputs(sample, settings, &usable, error));
    AUTO(Model) trained = start_model(rows, sample, settings);
    AUTO_FREE double *grades = NEW(double, (rows->outputs * rows->inputs));
    const Training training = {rows, sample, fewer ? fewer : sample, settings, usable, grades, trained};
    note_inputs(&training);
    TRY(grade_inputs(&training, error));
    const Method method = settings->method;
    View view = {.method = method, .outputs = method == METHOD_NN ? rows->outputs : 1, .reads = usable};
    for (; view.first_output < rows->outputs; view.first_output += view.outputs)
        TRY(method == METHOD_AUTO ? train_automatically(&training, view, error)
                                  : train_one_method(&training, view, error));
    score(&training);
    *model = TAKE(trained);
    return OK;
}
