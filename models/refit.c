/* The cheap path of train.h. */
#include "models/learners/contender.h"
#include "models/learners/row_checks.h"
#include "models/model_parts.h"

/* A network takes all outputs at once; the others take one at a time. */
static View first_view(const Dataset *rows, Method method, const bool *usable) {
    return (View){.method = method, .outputs = learner_for(method)->joint ? rows->outputs : 1, .reads = usable};
}

Status fit_model(const Dataset *rows, const TrainSettings *settings, const Tuning *tuning, Model **model,
                 Error *error) {
    TrainSettings fixed = *settings;
    AUTO_FREE bool *usable = NULL;
    TRY(train_set_tuning(&fixed, tuning, error));
    TRY(check_training_rows(rows, FIT_MIN_ROWS, error));
    TRY(usable_inputs(rows, settings, &usable, error));
    AUTO(Model) fitted = model_create(dataset_pick(rows, NULL, 0), settings->seed);
    for (View view = first_view(rows, tuning->method, usable); view.first_output < rows->outputs;
         view.first_output += view.outputs) {
        PUSH(fitted->parts, (Part){0});
        TRY(part_fit(rows, settings, &view, tuning, &fitted->parts.items[fitted->parts.count - 1], NULL, error));
    }
    *model = TAKE(fitted);
    return OK;
}

/* For more rows than a search takes: one plain fit for each fold. */
static Status predict_fold_by_fold(const Dataset *rows, const TrainSettings *settings, const Tuning *tuning,
                                   double *predictions, Error *error) {
    AUTO_FREE size_t *others = NEW(size_t, rows->rows);
    for (size_t fold = 0; fold < settings->folds; fold++) {
        const size_t first = fold * rows->rows / settings->folds;
        const size_t count = (fold + 1) * rows->rows / settings->folds - first;
        for (size_t i = 0; i < rows->rows - count; i++)
            others[i] = i < first ? i : i + count;
        AUTO(Dataset) training = dataset_pick(rows, others, rows->rows - count);
        AUTO(Model) model = NULL;
        TRY(fit_model(training, settings, tuning, &model, error));
        model_predict_rows(model, rows->x + first * rows->inputs, count, predictions + first * rows->outputs);
    }
    return OK;
}

/* Tunes on the first view, and keeps that tuning for any other. */
static Status tune_views(const Dataset *rows, TrainSettings settings, Tuning *tuning, double *out_of_fold,
                         Error *error) {
    AUTO_FREE bool *usable = NULL;
    TRY(usable_inputs(rows, &settings, &usable, error));
    for (View view = first_view(rows, settings.method, usable); view.first_output < rows->outputs;
         view.first_output += view.outputs) {
        AUTO(Contender) contender = NULL;
        TRY(contender_search(rows, &settings, &view, &contender, error));
        TRY(train_set_tuning(&settings, &contender->tuning, error));
        *tuning = contender->tuning;
        if (!out_of_fold)
            break;
        for (size_t row = 0; row < rows->rows; row++)
            memcpy(out_of_fold + row * rows->outputs + view.first_output, contender->out_of_fold + row * view.outputs,
                   view.outputs * sizeof(double));
    }
    return OK;
}

Status tune_model(const Dataset *rows, const TrainSettings *settings, Tuning *tuning, double *out_of_fold,
                  Error *error) {
    if (settings->method == METHOD_AUTO)
        return refuse(error, "a search needs one method: svr, nn or ridge");
    TRY(check_training_rows(rows, TRAIN_MIN_ROWS, error));
    if (rows->rows <= SEARCH_MAX_ROWS)
        return tune_views(rows, *settings, tuning, out_of_fold, error);
    AUTO(Dataset) sample = spread_rows(rows, SEARCH_MAX_ROWS);
    TRY(tune_views(sample, *settings, tuning, NULL, error));
    return out_of_fold ? predict_fold_by_fold(rows, settings, tuning, out_of_fold, error) : OK;
}
