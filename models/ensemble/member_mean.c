/* The mean of the target. It takes the weight when the inputs explain nothing. */
#include "models/ensemble/member.h"
#include "models/statistics.h"

static Status fit(const MemberType *type, const MemberData *data, void **mean, Error *error) {
    (void)type, (void)error;
    *mean = COPY(&(double){mean_of(data->table->y, data->table->rows)}, 1);
    return OK;
}

static json_t *save(const void *mean) {
    return json_real(*(const double *)mean);
}

static void *load(const json_t *json, const FeatureLayout *layout, const Dataset *table) {
    (void)layout, (void)table;
    return json_is_number(json) ? COPY(&(double){json_number_value(json)}, 1) : NULL;
}

static MemberPrediction predict(void *mean, const ModelQuery *query, Time known_at, DeviationEffort effort) {
    (void)query, (void)known_at, (void)effort;
    return (MemberPrediction){.value = *(const double *)mean};
}

/* A member that is copied from this needs a weight above 0, and ROLE_ONLINE if it is for lab targets. */
const MemberType mean_member = {.roles = ROLE_FIXED,
                                .prior_weight = 0,
                                .method = METHOD_AUTO,
                                .fit = fit,
                                .save = save,
                                .load = load,
                                .destroy = free,
                                .predict = predict};
