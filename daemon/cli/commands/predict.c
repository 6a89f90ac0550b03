#include <math.h>

#include "base/file.h"
#include "daemon/cli/table_options.h"
#include "daemon/cli/training_table.h"
#include "drivers/table/table.h"
#include "drivers/table/writer.h"
#include "models/model.h"

/* An input is far from the training rows once it is outside their range by this share of it. */
static const double far_outside = 0.25;

static void note_extrapolation(const Model *model, size_t input, const Table *table, const Column *column,
                               const TableOptions *options) {
    const Dataset *known = model_rows(model);
    double low = INFINITY, high = -INFINITY;
    for (size_t row = 0; known && row < known->rows; row++) {
        low = fmin(low, known->x[row * known->inputs + input]);
        high = fmax(high, known->x[row * known->inputs + input]);
    }
    size_t count = 0, first = 0;
    for (size_t row = 0; known && row < table->row_count; row++) {
        const double value = column->values[row];
        if (fmax(low - value, value - high) > far_outside * (high - low) && count++ == 0)
            first = row;
    }
    if (count)
        table_note(options, "%s:%zu: '%s' is far outside the %s to %s that the model learnt from, in %zu of %zu rows",
                   table->path, table->lines[first], column->name, number_rounded(low, 6).text,
                   number_rounded(high, 6).text, count, table->row_count);
}

static Status gather_inputs(const Model *model, const Table *table, const TableOptions *options, double *inputs,
                            Error *error) {
    const size_t width = model_input_count(model);
    for (size_t input = 0, index = 0; input < width; input++) {
        if (!model_reads_input(model, input))
            continue;
        TRY(table_require(table, model_input_name(model, input), &index, error));
        const Column *column = &table->columns[index];
        if (column->missing && column->missing == table->row_count)
            return refuse(error, "%s: the model needs '%s', which holds no numbers", table->path, column->name);
        if (column->missing)
            table_note(options, "%s: '%s' has no number in %zu of %zu rows, which get no estimate", table->path,
                       column->name, column->missing, table->row_count);
        note_extrapolation(model, input, table, column, options);
        for (size_t row = 0; row < table->row_count; row++)
            inputs[row * width + input] = column->values[row];
    }
    return OK;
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
        writer_rounded(&writer, (double)row + 1, 15);
        for (size_t output = 0; output < outputs; output++)
            writer_rounded(&writer, estimates[row * outputs + output], 15);
        writer_end_row(&writer);
    }
}

static void write_json(const Model *model, const double *estimates, size_t rows, FILE *stream) {
    const size_t outputs = model_output_count(model);
    AUTO(json_t) list = json_array();
    for (size_t row = 0; row < rows; row++) {
        json_t *entry = json_pack("{sI}", "row", (json_int_t)row + 1);
        for (size_t output = 0; output < outputs; output++) {
            AUTO_FREE char *name = estimate_name(model, output);
            json_object_set_new(entry, name, json_from_number(estimates[row * outputs + output]));
        }
        json_array_append_new(list, entry);
    }
    json_print(list, stream);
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

    AUTO_FREE double *inputs = NEW(double, (table->row_count * model_input_count(model)));
    AUTO_FREE double *estimates = NEW(double, (table->row_count * model_output_count(model)));
    TRY(gather_inputs(model, table, &options, inputs, error));
    model_predict_rows(model, inputs, table->row_count, estimates);
    AUTO(OutputFile) file = NULL;
    TRY(output_file_open(out, &file, error));
    (invocation->json ? write_json : write_csv)(model, estimates, table->row_count, file->stream);
    return output_file_commit(file, error);
}

const Command command_predict = {
    .name = "predict",
    .summary = "Apply a model to each row of a table",
    .usage = "MODEL TABLE",
    .description = "Inputs are matched by name. Writes CSV with the columns row and estimate or, for several targets,\n"
                   "estimate_NAME. A row that lacks an input gets an empty estimate.",
    .options = (const Option[]){{"out", "FILE", "write there instead of to standard output"}, {0}},
    .shared_options = table_option_list,
    .min_operands = 2,
    .max_operands = 2,
    .run = run};
