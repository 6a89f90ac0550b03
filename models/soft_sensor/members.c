#include "models/soft_sensor/members.h"

#include "models/statistics.h"

enum { MOST_FEATURES = 32, HIDDEN = 8, EPOCHS = 100 };

/* Strong, as the lab is noisy and the rows are few. */
#define DECAY 3.0

void members_clear(Members *members) {
    while (members->count)
        model_destroy(members->models[--members->count]);
}

TrainSettings members_defaults(void) {
    TrainSettings settings = train_defaults();
    settings.scaling = SCALE_STANDARD;
    settings.search = SEARCH_FAST;
    settings.screen = SCREEN_OFF;
    settings.patience = 0;
    settings.networks = 1;
    settings.epochs = EPOCHS;
    return settings;
}

/* The most relevant features, scaled by their relevance so that the mean square is one. */
static double *relevance_weights(const Recipe *recipe) {
    const size_t width = layout_features(&recipe->layout);
    AUTO_FREE Kernel *kernel = kernel_create(&recipe->layout, &recipe->kernels[VIEW_SHARP]);
    double *weights = COPY(kernel->weights, width);
    sort_numbers(kernel->weights, width);
    const size_t first = width - MIN(width, MOST_FEATURES);
    const double least = kernel->weights[first], mean = mean_of(kernel->weights + first, width - first);
    for (size_t i = 0; i < width; i++)
        weights[i] = weights[i] >= least ? sqrt(weights[i] / mean) : 0;
    return weights;
}

static const Model *find_member(const Members *members, Method method) {
    for (size_t i = 0; members && i < members->count; i++)
        if (model_method(members->models[i]) == method)
            return members->models[i];
    return NULL;
}

static Status fit_member(const Dataset *table, const TrainSettings *settings, const Model *tuned, Model **model,
                         Error *error) {
    if (settings->screen != SCREEN_OFF)
        return train_model(table, settings, model, error);
    Tuning tuning = {.method = METHOD_NN, .hidden = HIDDEN, .decay = DECAY};
    if (tuned)
        tuning = model_tuning(tuned);
    else if (settings->method != METHOD_NN || settings->hidden.count)
        TRY(tune_model(table, settings, &tuning, NULL, error));
    return fit_model(table, settings, &tuning, model, error);
}

Members members_fit(const TrainSettings *settings, const Recipe *recipe, const Dataset *rows, const double *targets,
                    const Members *tuned) {
    Dataset table = *rows;
    table.outputs = 1;
    table.y = (double *)targets;
    AUTO_FREE double *weights = relevance_weights(recipe);
    Members members = {0};
    for (Method method = 0; method < METHOD_AUTO; method++) {
        if (settings->method != METHOD_AUTO && settings->method != method)
            continue;
        TrainSettings own = *settings;
        own.method = method;
        /* Values that a user gives mean what they do in `millwatch train`. */
        if (method == METHOD_SVR && (own.c.count || own.gamma.count || own.epsilon.count))
            own.scaling = SCALE_RANGE;
        else if (own.screen == SCREEN_OFF)
            own.input_weights = weights;
        Error error;
        const Status status =
            fit_member(&table, &own, find_member(tuned, method), &members.models[members.count], &error);
        if (error_context(status, &error, "no %s", method_name(method)) == OK)
            members.count++;
        else
            members.trouble = error;
    }
    return members;
}
