#include "models/dataset.h"

#include "models/json_arrays.h"

static char **copy_names(const char *const *names, size_t count, char letter) {
    char **copies = NEW(char *, count);
    for (size_t i = 0; i < count; i++)
        copies[i] = names ? text_copy(names[i]) : text_format("%c%zu", letter, i + 1);
    return copies;
}

static void free_names(char **names, size_t count) {
    for (size_t i = 0; names && i < count; i++)
        free(names[i]);
    free(names);
}

Dataset *dataset_create(size_t rows, size_t inputs, const char *const *input_names, size_t outputs,
                        const char *const *output_names) {
    Dataset *dataset = NEW(Dataset, 1);
    *dataset = (Dataset){.rows = rows,
                         .inputs = inputs,
                         .outputs = outputs,
                         .input_names = copy_names(input_names, inputs, 'x'),
                         .output_names = copy_names(output_names, outputs, 'y'),
                         .x = NEW(double, (rows * inputs)),
                         .y = NEW(double, (rows * outputs))};
    return dataset;
}

void dataset_destroy(Dataset *dataset) {
    if (!dataset)
        return;
    free_names(dataset->input_names, dataset->inputs);
    free_names(dataset->output_names, dataset->outputs);
    free(dataset->x);
    free(dataset->y);
    free(dataset);
}

Dataset *dataset_pick(const Dataset *dataset, const size_t *rows, size_t count) {
    const size_t inputs = dataset->inputs, outputs = dataset->outputs;
    Dataset *picked = dataset_create(count, inputs, (const char *const *)dataset->input_names, outputs,
                                     (const char *const *)dataset->output_names);
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows ? rows[i] : i;
        memcpy(picked->x + i * inputs, dataset->x + row * inputs, inputs * sizeof(double));
        memcpy(picked->y + i * outputs, dataset->y + row * outputs, outputs * sizeof(double));
    }
    return picked;
}

Dataset *dataset_copy(const Dataset *dataset) {
    return dataset_pick(dataset, NULL, dataset->rows);
}

Dataset dataset_slice(const Dataset *dataset, size_t first, size_t count) {
    Dataset slice = *dataset;
    slice.rows = count;
    slice.x += first * slice.inputs;
    slice.y += first * slice.outputs;
    return slice;
}

double *column_copy(const double *matrix, size_t rows, size_t columns, size_t column) {
    double *values = NEW(double, rows);
    for (size_t row = 0; row < rows; row++)
        values[row] = matrix[row * columns + column];
    return values;
}

static json_t *names_to_json(char *const *names, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_from_text(names[i]));
    return list;
}

static bool names_from_json(const json_t *list, char **names) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name)
            return false;
        free(names[i]);
        names[i] = text_copy(name);
    }
    return true;
}

json_t *dataset_to_json(const Dataset *dataset) {
    return json_pack("{so so sI so so}", "inputs", names_to_json(dataset->input_names, dataset->inputs), "outputs",
                     names_to_json(dataset->output_names, dataset->outputs), "rows", (json_int_t)dataset->rows, "x",
                     doubles_to_json(dataset->x, dataset->rows * dataset->inputs), "y",
                     doubles_to_json(dataset->y, dataset->rows * dataset->outputs));
}

Status dataset_from_json(const json_t *json, Dataset **dataset, Error *error) {
    const json_t *input_names = json_object_get(json, "inputs"), *output_names = json_object_get(json, "outputs");
    const json_t *x = json_object_get(json, "x"), *y = json_object_get(json, "y");
    const size_t inputs = json_array_size(input_names), outputs = json_array_size(output_names);
    const size_t rows = (size_t)json_get_integer(json, "rows", -1);
    if (rows > DATASET_MAX_ROWS || inputs > DATASET_MAX_INPUTS || outputs > DATASET_MAX_OUTPUTS ||
        !json_holds_bytes(x, rows * inputs * sizeof(double)) || !json_holds_bytes(y, rows * outputs * sizeof(double)))
        return refuse(error, "the training rows do not match their count");
    AUTO(Dataset) read = dataset_create(rows, inputs, NULL, outputs, NULL);
    if (!names_from_json(input_names, read->input_names) || !names_from_json(output_names, read->output_names) ||
        !doubles_from_json(x, read->x, rows * inputs) || !doubles_from_json(y, read->y, rows * outputs))
        return refuse(error, "the training rows are damaged");
    *dataset = TAKE(read);
    return OK;
}
