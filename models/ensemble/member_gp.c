/* The two Gaussian processes. Their fit is their GpParameters; start() conditions them on the rows. */
#include "models/ensemble/member.h"

static Status fit(const MemberType *type, const MemberData *data, void **parameters, Error *error) {
    (void)error;
    *parameters = data->earlier ? gp_parameters_copy(data->earlier) : gp_parameters_create(&data->rows->layout);
    if (data->retune || !data->earlier)
        gp_tune(type == &gp_sharp_member ? GP_SHARP : GP_SMOOTH, data->rows, data->earlier != NULL, *parameters);
    return OK;
}

static json_t *save(const void *parameters) {
    return gp_parameters_to_json(parameters);
}

static void *load(const json_t *json, const FeatureLayout *layout, const Dataset *table) {
    (void)table;
    return gp_parameters_from_json(json, layout);
}

static void *start_sharp(const void *parameters, const TrainingRows *rows) {
    AUTO_FREE GpCovariance *covariance = gp_covariance(parameters);
    return gp_create(GP_SHARP, covariance, rows);
}

static void *start_smooth(const void *parameters, const TrainingRows *rows) {
    AUTO_FREE GpCovariance *covariance = gp_covariance(parameters);
    return gp_create(GP_SMOOTH, covariance, rows);
}

static void stop(void *gp) {
    gp_destroy(gp);
}

static MemberPrediction predict(void *gp, const ModelQuery *query, Time known_at, DeviationEffort effort) {
    const GpPrediction said = gp_predict(gp, query, known_at, effort);
    return (MemberPrediction){said.value, said.deviation, said.drift, said.offset, said.update};
}

static void observe(void *gp, const double *features, const Observation *observation) {
    gp_observe(gp, features, observation);
}

static void slopes(void *gp, const ModelQuery *query, double *along_features) {
    gp_slopes(gp, query, along_features);
}

#define GP_MEMBER                                                                                                      \
    .prior_weight = 3, .method = METHOD_AUTO, .fit = fit, .save = save, .load = load, .destroy = free,                 \
    .predict = predict, .stop = stop, .observe = observe

const MemberType gp_sharp_member = {GP_MEMBER, .roles = ROLE_ONLINE | ROLE_DEVIATION, .start = start_sharp,
                                    .slopes = slopes};
const MemberType gp_smooth_member = {GP_MEMBER, .roles = ROLE_ONLINE | ROLE_BIAS, .start = start_smooth};
