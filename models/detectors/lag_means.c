#include "models/detectors/lag_means.h"

#include <math.h>

/* A weighted sum of these comes close to any first-order lag from minutes to a day. */
static const Duration TIME_CONSTANTS[LAG_MEANS] = {30 * MINUTE, 3 * HOUR, 18 * HOUR};

LagMeans *lag_means_create(size_t inputs, const json_t *saved) {
    LagMeans *lags = memory_zeroed(1, sizeof *lags + inputs * LAG_MEANS * sizeof(double));
    lags->inputs = inputs;
    lags->running = json_get_integer(saved, "running", 0);
    json_to_numbers(json_object_get(saved, "idle"), lags->idle, LAG_MEANS);
    if (!json_to_numbers(json_object_get(saved, "means"), lags->means, inputs * LAG_MEANS))
        for (size_t i = 0; i < inputs * LAG_MEANS; i++)
            lags->means[i] = NAN;
    return lags;
}

json_t *lag_means_save(const LagMeans *lags) {
    return json_pack("{sI so so}", "running", (json_int_t)lags->running, "idle",
                     json_from_numbers(lags->idle, LAG_MEANS), "means",
                     json_from_numbers(lags->means, lags->inputs * LAG_MEANS));
}

static double share_of(size_t lag, Duration length) {
    return -expm1(-(double)length / (double)TIME_CONSTANTS[lag]);
}

void lag_means_run(LagMeans *lags, const double *inputs, Duration length) {
    lags->running += length;
    for (size_t lag = 0; lag < LAG_MEANS; lag++) {
        lags->idle[lag] -= share_of(lag, length) * lags->idle[lag];
        /* At first it is the plain mean, or the first value would linger. */
        const double share = fmax(share_of(lag, length), (double)length / (double)lags->running);
        for (size_t i = 0; i < lags->inputs; i++) {
            double *mean = &lags->means[i * LAG_MEANS + lag];
            if (isfinite(inputs[i]))
                *mean = isnan(*mean) ? inputs[i] : *mean + share * (inputs[i] - *mean);
        }
    }
}

void lag_means_stand(LagMeans *lags, Duration length) {
    for (size_t lag = 0; lag < LAG_MEANS; lag++)
        lags->idle[lag] += share_of(lag, length) * (1 - lags->idle[lag]);
}
