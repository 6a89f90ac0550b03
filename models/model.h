/* A trained model: one SVR, network or ridge fit, or a weighted average of several, with its scaling. It never changes,
 * so any number of threads may predict with it at once. */
#pragma once

#include "models/dataset.h"
#include "models/metrics.h"
#include "models/tuning.h"

typedef struct Model Model;

void model_destroy(Model *model);
DEFINE_AUTO(Model, model_destroy)

/* Another owner of the same model; each owner destroys it once, from any thread. */
Model *model_share(const Model *model);

/* The inputs are those of the training rows, in their order, whether or not the model reads them. */
size_t model_input_count(const Model *model);
const char *model_input_name(const Model *model, size_t input);
size_t model_output_count(const Model *model);
const char *model_output_name(const Model *model, size_t output);

/* False for an input that was constant or screened out: its value, even NaN, changes nothing. */
bool model_reads_input(const Model *model, size_t input);

/* In the user's units. If an input that it reads is not finite, or 1e19 times too large, the outputs are NaN. */
void model_predict(const Model *model, const double *inputs, double *outputs);

/* Row-major. Each row gets exactly what model_predict would give it. */
void model_predict_rows(const Model *model, const double *inputs, size_t rows, double *outputs);

/* The training rows, or NULL where they were left out. */
const Dataset *model_rows(const Model *model);

/* METHOD_AUTO for an average of methods. */
Method model_method(const Model *model);

/* For fit_model. Of an average, that of its heaviest part; of several outputs, that of the first. */
Tuning model_tuning(const Model *model);

/* From cross-validation, or NULL for a model from fit_model. */
const Scores *model_scores(const Model *model, size_t output);

/* The cross-validated predictions behind those scores, and the rows that they are for. Only straight from
 * train_model; else NULL. */
const double *model_out_of_fold(const Model *model, const double **measured, size_t *rows);

/* Of all that decides its predictions, so it is the same with or without the training rows. */
uint64_t model_checksum(const Model *model);

typedef enum { WITHOUT_ROWS, WITH_ROWS } ModelContent;

/* Holds the format version and a checksum. Turn it into text with json_exact_text. */
json_t *model_to_json(const Model *model, ModelContent content);
Status model_from_json(const json_t *json, Model **model, Error *error);

/* A file that is truncated, edited or of a newer format is refused; the message names it. */
Status model_load(const char *path, Model **model, Error *error);
Status model_save(const Model *model, const char *path, Error *error);

/* For people and scripts: the method, inputs, settings and scores, without the weights. */
json_t *model_describe(const Model *model);
