#include <math.h>

#include "base/file.h"
#include "daemon/cli/table_options.h"
#include "drivers/table/table.h"
#include "drivers/table/writer.h"
#include "models/model.h"
#include "models/parallel.h"
#include "models/statistics.h"

enum { ROWS_IN_A_TASK = 256, DIGITS = 15 };

/* An input is far from the training rows once it is outside their range by this share of it. */
static const double far_outside = 0.25;

static void note_extrapolation(const Dataset *known, size_t input, const Table *table, const Column *column,
                               const TableOptions *options) {
    AUTO_FREE double *values = column_copy(known->x, known->rows, known->inputs, input);
    const Extent learnt = extent_of(values, known->rows);
    size_t count = 0, first = 0;
    for (size_t row = 0; row < table->row_count; row++)
        if (lies_outside(learnt, column->values[row], far_outside) && count++ == 0)
            first = row;
    if (count)
        table_note(options, "%s:%zu: '%s' is far outside the %s to %s that the model learnt from, in %zu of %zu rows",
                   table->path, table->lines[first], column->name, number_rounded(learnt.low, 6).text,
                   number_rounded(learnt.high, 6).text, count, table->row_count);
}

/* Leaves NULL for an input that the model does not read. */
static Status find_inputs(const Model *model, const Table *table, const TableOptions *options, const double **inputs,
                          Error *error) {
    for (size_t input = 0, index = 0; input < model_input_count(model); input++) {
        if (!model_reads_input(model, input))
            continue;
        TRY(table_require(table, model_input_name(model, input), &index, error));
        const Column *column = &table->columns[index];
        if (column->missing && column->missing == table->row_count)
            return refuse(error, "%s: the model needs '%s', which holds no numbers", table->path, column->name);
        if (column->missing)
            table_note(options, "%s: '%s' has no number in %zu of %zu rows, which get no estimate", table->path,
                       column->name, column->missing, table->row_count);
        if (model_rows(model))
            note_extrapolation(model_rows(model), input, table, column, options);
        inputs[input] = column->values;
    }
    return OK;
}

typedef struct {
    const Model *model;
    const double *const *inputs;
    size_t rows;
    double *estimates;
} Prediction;

static void predict_some_rows(void *context, size_t task) {
    const Prediction *all = context;
    const size_t first = task * ROWS_IN_A_TASK, count = MIN(all->rows - first, ROWS_IN_A_TASK);
    const size_t width = model_input_count(all->model);
    AUTO_FREE double *rows = NEW(double, (count * width));
    for (size_t input = 0; input < width; input++)
        for (size_t row = 0; all->inputs[input] && row < count; row++)
            rows[row * width + input] = all->inputs[input][first + row];
    model_predict_rows(all->model, rows, count, all->estimates + first * model_output_count(all->model));
}

static char *estimate_name(const Model *model, size_t output) {
    return model_output_count(model) == 1 ? text_copy("estimate")
                                          : text_format("estimate_%s", model_output_name(model, output));
}

/* The row's number keeps a line without an estimate from being empty, which readers would skip. */
static void write_csv(const Model *model, const double *estimates, size_t rows, FILE *stream) {
    const size_t outputs = model_output_count(model);
    CsvWriter writer = {.stream = stream};
    writer_text(&writer, "row");
    for (size_t output = 0; output < outputs; output++) {
        AUTO_FREE char *name = estimate_name(model, output);
        writer_text(&writer, name);
    }
    writer_end_row(&writer);
    for (size_t row = 0; row < rows; row++) {
        writer_rounded(&writer, (double)row + 1, DIGITS);
        for (size_t output = 0; output < outputs; output++)
            writer_rounded(&writer, estimates[row * outputs + output], DIGITS);
        writer_end_row(&writer);
    }
}

/* Row by row: one JSON value for the whole table would take fifty times the memory of its estimates. */
static void write_json(const Model *model, const double *estimates, size_t rows, FILE *stream) {
    const size_t outputs = model_output_count(model);
    char *keys[DATASET_MAX_OUTPUTS];
    for (size_t output = 0; output < outputs; output++) {
        AUTO_FREE char *name = estimate_name(model, output);
        AUTO(json_t) key = json_from_text(name);
        keys[output] = json_exact_text(key);
    }
    fputc('[', stream);
    for (size_t row = 0; row < rows; row++) {
        fprintf(stream, "%s{\"row\": %zu", row ? ", " : "", row + 1);
        for (size_t output = 0; output < outputs; output++) {
            const double estimate = estimates[row * outputs + output];
            fprintf(stream, ", %s: %s", keys[output],
                    isfinite(estimate) ? number_rounded(estimate, DIGITS).text : "null");
        }
        fputc('}', stream);
    }
    fputs("]\n", stream);
    for (size_t output = 0; output < outputs; output++)
        free(keys[output]);
}

static Status run(const Invocation *invocation, Error *error) {
    const char *model_path = invocation->operands.items[0], *table_path = invocation->operands.items[1];
    const char *out = option_given(invocation, "out") ? option_text(invocation, "out") : "-";
    TableOptions options;
    AUTO(Model) model = NULL;
    AUTO(Table) table = NULL;
    TRY(refuse_same_file(out, model_path, error));
    TRY(refuse_same_file(out, table_path, error));
    TRY(invocation_table_options(invocation, &options, error));
    TRY(model_load(model_path, &model, error));
    TRY(table_read(table_path, &options, &table, error));

    AUTO_FREE const double **inputs = NEW(const double *, model_input_count(model));
    TRY(find_inputs(model, table, &options, inputs, error));
    AUTO_FREE double *estimates = NEW(double, (table->row_count * model_output_count(model)));
    run_in_parallel(usual_threads(), (table->row_count + ROWS_IN_A_TASK - 1) / ROWS_IN_A_TASK, predict_some_rows,
                    &(Prediction){model, inputs, table->row_count, estimates});
    AUTO(OutputFile) file = NULL;
    TRY(output_file_open(out, &file, error));
    (invocation->json ? write_json : write_csv)(model, estimates, table->row_count, file->stream);
    return output_file_commit(file, error);
}

const Command command_predict = {
    .name = "predict",
    .summary = "Apply a model to each row of a table",
    .usage = "MODEL TABLE",
    .description = "Applies a model to each row of a table, matching the inputs by name. It writes CSV with the\n"
                   "columns row and estimate or, for several targets, estimate_NAME. A row that lacks an input gets\n"
                   "an empty estimate.",
    .options = (const Option[]){{"out", "FILE", "write there instead of to standard output"}, {0}},
    .shared_options = table_option_list,
    .min_operands = 2,
    .max_operands = 2,
    .run = run};
