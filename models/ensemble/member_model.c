/* Members that are a Model: the SVR, the network, ridge regression, and a model file from `millwatch train`. */
#include "models/ensemble/member.h"

typedef struct {
    Model *model;
    size_t inputs;
    size_t columns[]; /* of the table, for each of the model's inputs; NONE if it has no such column */
} ModelFit;

void *model_member_of(const Model *model, const Dataset *table) {
    const size_t inputs = model_input_count(model);
    ModelFit *fit = memory_zeroed(1, sizeof *fit + inputs * sizeof(size_t));
    *fit = (ModelFit){model_share(model), inputs};
    for (size_t i = 0; i < inputs; i++)
        fit->columns[i] = text_find(model_input_name(model, i), (const char *const *)table->input_names, table->inputs);
    return fit;
}

static void destroy(void *fit) {
    model_destroy(((ModelFit *)fit)->model);
    free(fit);
}

/* The columns that a model is offered, with their weights and pins. */
typedef struct {
    Dataset *table;
    double *weights;
    bool *pinned;
} Offer;

static void offer_free(Offer *offer) {
    dataset_destroy(offer->table);
    free(offer->weights);
    free(offer->pinned);
}

static Offer offer_columns(const Dataset *table, const double *relevances, const bool *pinned) {
    AUTO_FREE size_t *columns = NEW(size_t, table->inputs);
    AUTO_FREE const char **names = NEW(const char *, table->inputs);
    Offer offer = {.weights = NEW(double, table->inputs), .pinned = NEW(bool, table->inputs)};
    size_t count = 0;
    for (size_t i = 0; i < table->inputs; i++)
        if (!relevances || relevances[i] > 0) {
            offer.weights[count] = relevances ? relevances[i] : 1;
            offer.pinned[count] = pinned && pinned[i];
            names[count] = table->input_names[i];
            columns[count++] = i;
        }
    offer.table = dataset_create(table->rows, count, names, 1, (const char *const *)table->output_names);
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < count; i++)
            offer.table->x[row * count + i] = table->x[row * table->inputs + columns[i]];
        offer.table->y[row] = table->y[row];
    }
    return offer;
}

/* An input that a screened model was offered and does not read stays out. */
static void keep_screened_out(const Model *screened, Offer *offer) {
    for (size_t i = 0; i < model_input_count(screened); i++) {
        const size_t column = text_find(model_input_name(screened, i), (const char *const *)offer->table->input_names,
                                        offer->table->inputs);
        if (column != NONE && !model_reads_input(screened, i))
            offer->weights[column] = 0;
    }
}

static Status train(Offer *offer, const TrainSettings *settings, const Model *tuned, Model **model, Error *error) {
    if (settings->screen != SCREEN_OFF && !tuned)
        return train_model(offer->table, settings, model, error);
    if (settings->screen != SCREEN_OFF)
        keep_screened_out(tuned, offer);
    Tuning tuning = {METHOD_NN, .hidden = (size_t)settings->hidden.values[0], .decay = settings->decay.values[0]};
    if (tuned)
        tuning = model_tuning(tuned);
    else if (settings->method != METHOD_NN || settings->hidden.count != 1 || settings->decay.count != 1)
        TRY(tune_model(offer->table, settings, &tuning, NULL, error));
    return fit_model(offer->table, settings, &tuning, model, error);
}

static Status fit(const MemberType *type, const MemberData *data, void **result, Error *error) {
    TrainSettings settings = *data->settings;
    const double *relevances = data->relevances;
    settings.method = type->method;
    /* Values that a user gives mean what they do in `millwatch train`. */
    if (settings.method == METHOD_SVR && settings.scaling != SCALE_RANGE &&
        (settings.c.count || settings.gamma.count || settings.epsilon.count)) {
        settings.scaling = SCALE_RANGE;
        relevances = NULL;
    }
    __attribute__((cleanup(offer_free))) Offer offer = offer_columns(data->table, relevances, settings.pinned);
    settings.input_weights = offer.weights;
    settings.pinned = offer.pinned;
    const ModelFit *earlier = data->retune ? NULL : data->earlier;
    AUTO(Model) model = NULL;
    TRY(train(&offer, &settings, earlier ? earlier->model : NULL, &model, error));
    *result = model_member_of(model, data->table);
    return OK;
}

/* Columns are stored by their place, so that an input may be renamed. */
static json_t *save(const void *saved) {
    const ModelFit *fit = saved;
    json_t *columns = json_array();
    for (size_t i = 0; i < fit->inputs; i++)
        json_array_append_new(columns,
                              fit->columns[i] == NONE ? json_null() : json_integer((json_int_t)fit->columns[i]));
    return json_pack("{so so}", "model", model_to_json(fit->model, WITHOUT_ROWS), "columns", columns);
}

/* Without "columns", the model's inputs are found by name. */
static void *load(const json_t *json, const FeatureLayout *layout, const Dataset *table) {
    (void)layout;
    AUTO(Model) model = NULL;
    Error unsound;
    if (model_from_json(json_object_get(json, "model"), &model, &unsound) != OK || model_output_count(model) != 1)
        return NULL;
    ModelFit *fit = model_member_of(model, table);
    const json_t *columns = json_object_get(json, "columns");
    for (size_t i = 0; columns && i < fit->inputs; i++) {
        const json_t *column = json_array_get(columns, i);
        const size_t place = json_is_integer(column) ? (size_t)json_integer_value(column) : NONE;
        fit->columns[i] = place < table->inputs ? place : NONE;
    }
    return fit;
}

static MemberPrediction predict(void *state, const ModelQuery *query, Time known_at, DeviationEffort effort) {
    (void)known_at, (void)effort;
    const ModelFit *fit = state;
    double inputs[DATASET_MAX_INPUTS];
    for (size_t i = 0; i < fit->inputs; i++)
        inputs[i] = fit->columns[i] == NONE ? (double)NAN : query->features[fit->columns[i]];
    MemberPrediction prediction = {0};
    model_predict(fit->model, inputs, &prediction.value);
    return prediction;
}

static const Model *model_of(const void *fit) {
    return ((const ModelFit *)fit)->model;
}

#define MODEL_MEMBER                                                                                                   \
    .prior_weight = 1, .fit = fit, .save = save, .load = load, .destroy = destroy, .predict = predict, .model = model_of

const MemberType svr_member = {MODEL_MEMBER, .roles = ROLE_ONLINE | ROLE_FIXED, .method = METHOD_SVR};
const MemberType nn_member = {MODEL_MEMBER, .roles = ROLE_ONLINE | ROLE_FIXED, .method = METHOD_NN};
const MemberType ridge_member = {MODEL_MEMBER, .roles = ROLE_ONLINE, .method = METHOD_RIDGE};
const MemberType file_member = {MODEL_MEMBER, .method = METHOD_AUTO};
