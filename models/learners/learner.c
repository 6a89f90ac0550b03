#include "models/learners/learner.h"

#include <math.h>

#include "models/statistics.h"

void part_clear(Part *part) {
    scaling_clear(&part->inputs);
    scaling_clear(&part->targets);
    free(part->weights);
}

static ScaledRange span_for(const TrainSettings *settings, const View *view) {
    if (settings->scaling == SCALE_STANDARD || view->standardize)
        return SCALED_STANDARD;
    return view->method == METHOD_NN ? SCALED_AROUND_ZERO : SCALED_ZERO_TO_ONE;
}

static Scaling fit_inputs(const Dataset *rows, const TrainSettings *settings, const View *view) {
    Scaling scaling = {.columns = NEW(ColumnScale, rows->inputs)};
    for (size_t input = 0; input < rows->inputs; input++) {
        if (!view->reads[input])
            continue;
        AUTO_FREE double *values = column_copy(rows->x, rows->rows, rows->inputs, input);
        ColumnScale scale = column_scale_fit(values, rows->rows, input, span_for(settings, view), view->straighten);
        const double weight = settings->input_weights ? settings->input_weights[input] : 1;
        scale.factor *= weight;
        scale.shift *= weight;
        scaling.columns[scaling.count++] = scale;
    }
    scaling_lay_out(&scaling, rows->inputs);
    return scaling;
}

static Scaling fit_targets(const Dataset *rows, const TrainSettings *settings, const View *view) {
    Scaling scaling = {view->outputs, .columns = NEW(ColumnScale, view->outputs)};
    for (size_t k = 0; k < view->outputs; k++) {
        const size_t output = view->first_output + k;
        AUTO_FREE double *values = column_copy(rows->y, rows->rows, rows->outputs, output);
        scaling.columns[k] = column_scale_fit(values, rows->rows, output, span_for(settings, view), false);
    }
    scaling_lay_out(&scaling, rows->outputs);
    return scaling;
}

static FloatColumns scaled_columns(const Scaling *scaling, const double *raw, size_t rows, size_t width) {
    const FloatColumns scaled = float_columns_create(rows, scaling->count);
    AUTO_FREE float *poison = NEW(float, rows);
    scaling_apply(scaling, raw, width, &scaled, poison);
    return scaled;
}

Problem *problem_create(const Dataset *rows, const TrainSettings *settings, const View *view) {
    Problem *problem = NEW(Problem, 1);
    problem->settings = settings;
    problem->folds = MIN(settings->folds, rows->rows);
    problem->patience = view->standardize ? 0 : settings->patience;
    problem->inputs = fit_inputs(rows, settings, view);
    problem->targets = fit_targets(rows, settings, view);
    problem->x = scaled_columns(&problem->inputs, rows->x, rows->rows, rows->inputs);
    problem->y = scaled_columns(&problem->targets, rows->y, rows->rows, rows->outputs);
    return problem;
}

void problem_destroy(Problem *problem) {
    if (!problem)
        return;
    scaling_clear(&problem->inputs);
    scaling_clear(&problem->targets);
    free(problem->x.values);
    free(problem->y.values);
    free(problem);
}

double total_variance(const FloatColumns *columns) {
    const double rows = (double)columns->rows;
    double total = 0;
    for (size_t k = 0; k < columns->count; k++) {
        const float *values = column_at(columns, k);
        double sum = 0, squares = 0;
        for (size_t row = 0; row < columns->rows; row++) {
            sum += values[row];
            squares += (double)values[row] * values[row];
        }
        total += (squares - sum * sum / rows) / rows;
    }
    return fmax(total, 1e-12);
}

double rounded_setting(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.1e", value);
    return strtod(text, NULL);
}

Candidates candidates_or(const Candidates *given, double unit, const double *defaults, size_t count) {
    Candidates candidates = *given;
    for (size_t i = 0; given->count == 0 && i < count; i++)
        candidates.values[candidates.count++] = rounded_setting(unit * defaults[i]);
    sort_numbers(candidates.values, candidates.count);
    return candidates;
}

void train_progress(const TrainSettings *settings, const char *stage, size_t done, size_t total) {
    if (settings->progress)
        settings->progress(settings->progress_context, stage, fmin((double)done / (double)total, 1));
}
