#include <math.h>

#include "models/model_parts.h"

Model *model_create(Dataset *rows, uint64_t seed) {
    Model *model = NEW(Model, 1);
    atomic_init(&model->owners, 1);
    model->rows = rows;
    model->seed = seed;
    return model;
}

Model *model_share(const Model *model) {
    Model *shared = (Model *)model;
    atomic_fetch_add(&shared->owners, 1);
    return shared;
}

void model_destroy(Model *model) {
    if (!model || atomic_fetch_sub(&model->owners, 1) > 1)
        return;
    for (size_t i = 0; i < model->parts.count; i++)
        part_clear(&model->parts.items[i]);
    free(model->parts.items);
    dataset_destroy(model->rows);
    json_decref(model->training);
    free(model->scores);
    free(model->measured);
    free(model->out_of_fold);
    free(model);
}

size_t model_input_count(const Model *model) {
    return model->rows->inputs;
}

const char *model_input_name(const Model *model, size_t input) {
    return model->rows->input_names[input];
}

size_t model_output_count(const Model *model) {
    return model->rows->outputs;
}

const char *model_output_name(const Model *model, size_t output) {
    return model->rows->output_names[output];
}

bool model_reads_input(const Model *model, size_t input) {
    for (size_t i = 0; i < model->parts.count; i++) {
        const Scaling *inputs = &model->parts.items[i].inputs;
        for (size_t k = 0; k < inputs->count; k++)
            if (inputs->columns[k].source == input)
                return true;
    }
    return false;
}

const Dataset *model_rows(const Model *model) {
    return model->rows->rows ? model->rows : NULL;
}

Method model_method(const Model *model) {
    for (size_t i = 1; i < model->parts.count; i++)
        if (model->parts.items[i].tuning.method != model->parts.items[0].tuning.method)
            return METHOD_AUTO;
    return model->parts.items[0].tuning.method;
}

Tuning model_tuning(const Model *model) {
    const Part *heaviest = model->parts.items;
    for (const Part *part = heaviest; part < model->parts.items + model->parts.count; part++)
        if (part->targets.columns[0].source == 0 && part->share > heaviest->share)
            heaviest = part;
    return heaviest->tuning;
}

const Scores *model_scores(const Model *model, size_t output) {
    return model->scores ? &model->scores[output] : NULL;
}

const double *model_out_of_fold(const Model *model, const double **measured, size_t *rows) {
    *measured = model->measured;
    *rows = model->validated_rows;
    return model->out_of_fold;
}

/* Rows go through a part in chunks, whose scaled columns should stay in the first-level cache and must fit the buffer.
 */
enum { CACHED_FLOATS = 4096, BUFFER_FLOATS = PADDING * (DATASET_MAX_INPUTS + DATASET_MAX_OUTPUTS) };

static void add_part(const Model *model, const Part *part, const double *inputs, size_t rows, double *outputs) {
    const Learner *learner = learner_for(part->tuning.method);
    const size_t stride = learner->reads_padding ? padded(rows) : rows;
    _Alignas(64) float buffer[BUFFER_FLOATS];
    const FloatColumns x = {buffer, rows, part->inputs.count, stride};
    const FloatColumns y = {column_at(&x, x.count), rows, part->targets.count, stride};
    for (size_t k = 0; stride > rows && k < x.count; k++)
        memset(column_at(&x, k + 1) - PADDING, 0, PADDING * sizeof(float));
    memset(y.values, 0, stride * sizeof(float));
    scaling_apply(&part->inputs, inputs, model->rows->inputs, &x, y.values);
    for (size_t k = 1; k < y.count; k++)
        memcpy(column_at(&y, k), y.values, stride * sizeof(float));
    learner->predict(part, &x, &y);
    for (size_t k = 0; k < y.count; k++) {
        const ColumnScale *scale = &part->targets.columns[k];
        kernels()->add_unscaled(column_at(&y, k), rows, part->share / scale->factor, part->share * unscaled(scale, 0),
                                outputs + scale->source, model->rows->outputs);
    }
}

static size_t rows_in_a_chunk(size_t columns) {
    enum { TILE = 4 * PADDING };
    return columns * TILE > BUFFER_FLOATS ? PADDING : MAX(CACHED_FLOATS / TILE / columns, 1) * TILE;
}

void model_predict_rows(const Model *model, const double *inputs, size_t rows, double *outputs) {
    const size_t width = model->rows->inputs, targets = model->rows->outputs;
    const size_t most = rows <= PADDING ? rows : rows_in_a_chunk(width + targets);
    for (size_t first = 0; first < rows; first += most) {
        const size_t count = MIN(rows - first, most);
        memset(outputs + first * targets, 0, count * targets * sizeof(double));
        for (size_t i = 0; i < model->parts.count; i++)
            add_part(model, &model->parts.items[i], inputs + first * width, count, outputs + first * targets);
    }
}

void model_predict(const Model *model, const double *inputs, double *outputs) {
    model_predict_rows(model, inputs, 1, outputs);
}
