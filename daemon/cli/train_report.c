#include "daemon/cli/train_report.h"

#include <math.h>

#include "daemon/cli/model_print.h"
#include "daemon/cli/report.h"

static void add_scatter(Report *report, const Model *model, size_t output, const Dataset *holdout,
                        const double *predictions) {
    const size_t outputs = model_output_count(model);
    const double *targets = NULL;
    size_t rows = 0;
    const double *out_of_fold = model_out_of_fold(model, &targets, &rows);
    AUTO_FREE double *measured = column_copy(targets, rows, outputs, output);
    AUTO_FREE double *predicted = column_copy(out_of_fold, rows, outputs, output);
    AUTO_FREE double *held_measured = column_copy(holdout->y, holdout->rows, outputs, output);
    AUTO_FREE double *held_predicted = column_copy(predictions, holdout->rows, outputs, output);
    const Series series[] = {
        {"cross-validation", SERIES_DOTS, rows, .x = measured, .y = predicted},
        {"holdout", SERIES_DOTS, holdout->rows, .x = held_measured, .y = held_predicted},
    };
    report_chart(report, &(Chart){"Predicted against measured, on rows left out of the fit", "measured", "predicted",
                                  .square = true, .series = series, .series_count = holdout->rows ? 2 : 1});
}

static int by_falling_value(const void *left, const void *right) {
    const Bar *a = left, *b = right;
    return (a->value < b->value) - (a->value > b->value);
}

static void add_grades(Report *report, const json_t *description, const char *target) {
    const json_t *grades = json_object_get(description, "grades");
    AUTO_FREE Bar *bars = NEW(Bar, json_array_size(grades));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(grades); i++) {
        const json_t *grade = json_array_get(grades, i);
        const char *input = json_get_text(grade, "input");
        if (text_equal(json_get_text(grade, "target"), target))
            bars[count++] =
                (Bar){input, json_get_number(grade, "grade"), !description_uses(description, target, input)};
    }
    qsort(bars, count, sizeof *bars, by_falling_value);
    report_bars(report, "Grey relational grades (grey bars were screened out)", bars, count);
}

static void add_trace(Report *report, const json_t *trace, const char *activity, const char *step) {
    const json_t *errors = json_object_get(trace, "errors");
    const size_t count = json_array_size(errors);
    if (count < 2)
        return;
    AUTO_FREE double *each = NEW(double, count), *best = NEW(double, count);
    json_to_numbers(errors, each, count);
    for (size_t i = 0; i < count; i++) {
        best[i] = fmin(each[i], i ? best[i - 1] : NAN);
        each[i] = each[i] > 1.5 ? NAN : each[i]; /* far worse than the mean would flatten the rest */
    }
    const Series series[] = {{"best so far", SERIES_LINE, count, .y = best}, {step, SERIES_DOTS, count, .y = each}};
    AUTO_FREE char *title = text_format("Convergence of the %s: %s", activity, json_get_text(trace, "method"));
    report_chart(report, &(Chart){title, step, "RMSE / the target's deviation", .narrow = true, .series = series,
                                  .series_count = COUNT_OF(series)});
}

/* A trace without a target belongs to a network for all of them. */
static void add_traces(Report *report, const json_t *traces, const char *target, const char *activity,
                       const char *step) {
    for (size_t i = 0; i < json_array_size(traces); i++) {
        const char *owner = json_get_text(json_array_get(traces, i), "target");
        if (!owner || text_equal(owner, target))
            add_trace(report, json_array_get(traces, i), activity, step);
    }
}

static void add_summary(Report *report, const json_t *description) {
    report_heading(report, "Settings and scores");
    report_printed(report, model_description_print, description);
}

Status write_train_report(const Model *model, const json_t *description, const Dataset *holdout,
                          const double *predictions, const char *path, Error *error) {
    AUTO(Report) report = report_create("millwatch training report");
    const json_t *warnings = json_object_get(description, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        report_warning(report, json_string_value(json_array_get(warnings, i)));
    for (size_t output = 0; output < model_output_count(model); output++) {
        const char *target = model_output_name(model, output);
        const Scores *scores = model_scores(model, output);
        report_heading(report, "%s", target);
        report_paragraph(report, "In cross-validation on %zu rows: RMSE %s, mean absolute error %s, R² %s.",
                         scores->rows, number_rounded(scores->rmse, 3).text, number_rounded(scores->mae, 3).text,
                         number_rounded(scores->r2, 3).text);
        add_scatter(report, model, output, holdout, predictions);
        add_grades(report, description, target);
        add_traces(report, json_object_get(description, "searches"), target, "search", "setting tried");
        add_traces(report, json_object_get(description, "evolution"), target, "evolution", "generation");
    }
    add_summary(report, description);
    return report_save(report, path, error);
}
