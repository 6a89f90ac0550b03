#include "models/gp/covariance.h"

#include "models/linear_algebra.h"

/* The prior's centres. Times are in gaps between rows. */
static const double usual_scales[GP_SCALE_COUNT] = {
    [GP_LINEAR] = 0.2, [GP_CURVE] = 0.3,      [GP_CURVE_RATE] = 0.3, [GP_DRIFT] = 0.1,  [GP_DRIFT_TIME] = 2,
    [GP_LOCAL] = 0.1,  [GP_LOCAL_RATE] = 0.3, [GP_LOCAL_TIME] = 30,  [GP_OFFSET] = 0.3, [GP_NOISE] = 0.1};

/* Scales are less certain than relevances, by this factor in the logarithm. */
#define SCALE_SPREAD 2.0

/* The coordinates after the scales. */
enum { FADE = GP_SCALE_COUNT, FIRST_RELEVANCE };

GpParameters *gp_parameters_create(const FeatureLayout *layout) {
    const size_t count = FIRST_RELEVANCE + layout->inputs + layout->windows + layout_width(layout);
    GpParameters *parameters = memory_zeroed(1, sizeof(GpParameters) + count * sizeof(float));
    *parameters = (GpParameters){.layout = *layout, .gap = 1, .spread = 1, .walk = GP_WALK, .count = count};
    return parameters;
}

GpParameters *gp_parameters_copy(const GpParameters *parameters) {
    return memory_copy(parameters, 1, sizeof *parameters + parameters->count * sizeof(float));
}

json_t *gp_parameters_to_json(const GpParameters *parameters) {
    json_t *coordinates = json_array();
    for (size_t i = 0; i < parameters->count; i++)
        json_array_append_new(coordinates, json_real(parameters->coordinates[i]));
    return json_pack("{sf sf sf so}", "walk", parameters->walk, "gap", parameters->gap, "spread", parameters->spread,
                     "coordinates", coordinates);
}

GpParameters *gp_parameters_from_json(const json_t *json, const FeatureLayout *layout) {
    AUTO_FREE GpParameters *parameters = gp_parameters_create(layout);
    AUTO_FREE double *coordinates = NEW(double, parameters->count);
    parameters->gap = json_get_number(json, "gap");
    parameters->spread = json_get_number(json, "spread");
    parameters->walk = fmin(fmax(json_get_number(json, "walk"), 0), 1);
    bool sound = json_to_numbers(json_object_get(json, "coordinates"), coordinates, parameters->count) &&
                 parameters->gap > 0 && parameters->spread > 0 && parameters->spread <= 1;
    for (size_t i = 0; sound && i < parameters->count; i++) {
        sound = fabs(coordinates[i]) < GP_FURTHEST_COORDINATE;
        parameters->coordinates[i] = sound ? (float)coordinates[i] : 0;
    }
    return sound ? TAKE(parameters) : NULL;
}

/* The windows' shares of the relevance before their own coordinates: a power of their number, at first the inverse. */
static void window_shares(const GpParameters *parameters, double *shares) {
    double total = 0;
    for (size_t window = 0; window < parameters->layout.windows; window++)
        total += shares[window] = pow((double)(window + 1), -1 - (double)parameters->coordinates[FADE]);
    for (size_t window = 0; window < parameters->layout.windows; window++)
        shares[window] /= total;
}

GpCovariance *gp_covariance(const GpParameters *parameters) {
    const FeatureLayout *layout = &parameters->layout;
    GpCovariance *covariance = memory_zeroed(1, sizeof(GpCovariance) + layout_width(layout) * sizeof(double));
    for (GpScale scale = 0; scale < GP_SCALE_COUNT; scale++)
        covariance->scales[scale] =
            usual_scales[scale] * exp(SCALE_SPREAD * parameters->spread * parameters->coordinates[scale]);
    covariance->walk = parameters->walk * covariance->scales[GP_NOISE];
    covariance->scales[GP_DRIFT_TIME] *= parameters->gap;
    covariance->scales[GP_LOCAL_TIME] *= parameters->gap;

    double shares[MAX_WINDOWS];
    window_shares(parameters, shares);
    const float *by_input = parameters->coordinates + FIRST_RELEVANCE, *by_window = by_input + layout->inputs;
    const float *by_feature = by_window + layout->windows;
    for (size_t i = 0; i < layout_width(layout); i++) {
        const size_t window = i / layout->inputs;
        const double sum = (double)by_input[i % layout->inputs] + by_window[window] + by_feature[i];
        covariance->relevances[i] = exp(parameters->spread * sum) * shares[window] / (double)layout->inputs;
    }
    return covariance;
}

void gp_coordinate_slopes(const GpParameters *parameters, const double *by_scale, const double *by_relevance,
                          double *by_coordinate) {
    const FeatureLayout *layout = &parameters->layout;
    memset(by_coordinate, 0, parameters->count * sizeof *by_coordinate);
    vector_add_scaled(by_coordinate, SCALE_SPREAD * parameters->spread, by_scale, GP_SCALE_COUNT);
    double shares[MAX_WINDOWS], mean_age = 0;
    window_shares(parameters, shares);
    for (size_t window = 0; window < layout->windows; window++)
        mean_age += shares[window] * log((double)(window + 1));
    double *by_input = by_coordinate + FIRST_RELEVANCE, *by_window = by_input + layout->inputs;
    double *by_feature = by_window + layout->windows;
    for (size_t i = 0; i < layout_width(layout); i++) {
        const size_t window = i / layout->inputs;
        by_feature[i] = parameters->spread * by_relevance[i];
        by_input[i % layout->inputs] += by_feature[i];
        by_window[window] += by_feature[i];
        by_coordinate[FADE] += by_relevance[i] * (mean_age - log((double)(window + 1)));
    }
}

GpLevel gp_level_of(const TrainingRows *rows, double walk) {
    Time from = NEVER, to = NO_TIME;
    double timed = 0;
    for (const Observation *row = rows->observations; row < rows->observations + rows->count; row++)
        if (row->time != NO_TIME) {
            from = MIN(from, row->time);
            to = MAX(to, row->time);
            timed++;
        }
    return (GpLevel){rows->changes, from, to > from ? walk * timed / (double)(to - from) : 0};
}

double gp_level_variance(const GpLevel *level, Time time) {
    return changes_variance(&level->changes, time) +
           (time > level->from ? level->rate * (double)(time - level->from) : 0);
}

GpPairs gp_pairs_create(const double *scales, size_t capacity) {
    const size_t size = padded(capacity);
    float *space = floats_zeroed(4 * size);
    return (GpPairs){.scales = scales,
                     .drift_age = space,
                     .local_age = space + size,
                     .drift_decay = space + 2 * size,
                     .local_decay = space + 3 * size};
}
