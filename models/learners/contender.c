#include "models/learners/contender.h"

#include <math.h>

#include "models/statistics.h"

void contender_destroy(Contender *contender) {
    if (!contender)
        return;
    free(contender->reads);
    free(contender->out_of_fold);
    free(contender->losses);
    free(contender->errors.items);
    free(contender);
}

static void measure(const Problem *problem, const FloatColumns *predictions, Contender *contender) {
    const size_t rows = problem->y.rows, outputs = problem->y.count;
    contender->out_of_fold = NEW(double, (rows * outputs));
    contender->losses = NEW(double, rows);
    for (size_t k = 0; k < outputs; k++) {
        const FloatColumns target = {.values = column_at(&problem->y, k), .rows = rows, .count = 1};
        const double variance = total_variance(&target);
        for (size_t row = 0; row < rows; row++) {
            const double prediction = column_at(predictions, k)[row];
            contender->out_of_fold[row * outputs + k] = unscaled(&problem->targets.columns[k], prediction);
            contender->losses[row] += pow(prediction - target.values[row], 2) / variance / (double)outputs;
        }
    }
    contender->loss = mean_of(contender->losses, rows);
    const double mean_variance = total_variance(&problem->y) / (double)outputs;
    for (size_t i = 0; i < contender->errors.count; i++)
        contender->errors.items[i] /= mean_variance;
}

Status contender_search(const Dataset *rows, const TrainSettings *settings, const View *view, Contender **contender,
                        Error *error) {
    AUTO(Problem) problem = problem_create(rows, settings, view);
    Choice choice = {.out_of_fold = float_columns_create(rows->rows, view->outputs)};
    const Status status = learner_for(view->method)->search(problem, &choice, error);
    AUTO(Contender) found = NEW(Contender, 1);
    *found = (Contender){
        .view = *view, .reads = COPY(view->reads, rows->inputs), .tuning = choice.tuning, .errors = choice.errors};
    found->view.reads = found->reads;
    if (status == OK) {
        measure(problem, &choice.out_of_fold, found);
        *contender = TAKE(found);
    }
    free(choice.out_of_fold.values);
    return status;
}

bool clearly_lower(const double *losses, const double *others, size_t rows, double standard_errors) {
    AUTO_FREE double *gains = NEW(double, rows);
    for (size_t row = 0; row < rows; row++)
        gains[row] = others[row] - losses[row];
    return mean_of(gains, rows) > standard_errors * deviation_of(gains, rows) / sqrt((double)rows);
}

Status part_fit(const Dataset *rows, const TrainSettings *settings, const View *view, const Tuning *tuning, Part *part,
                Trace *generations, Error *error) {
    AUTO(Problem) problem = problem_create(rows, settings, view);
    *part = (Part){.tuning = *tuning,
                   .share = 1,
                   .standardized = view->standardize || settings->scaling == SCALE_STANDARD,
                   .inputs = problem->inputs,
                   .targets = problem->targets};
    problem->inputs = problem->targets = (Scaling){0};
    return learner_for(view->method)->fit(problem, part, generations, error);
}
