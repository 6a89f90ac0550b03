#include "models/metrics.h"

#include <math.h>

Scores scores_of(const double *measured, const double *predicted, size_t rows, size_t stride) {
    const double count = (double)rows;
    double mean = 0;
    for (size_t row = 0; row < rows; row++)
        mean += measured[row * stride] / count;

    Scores scores = {.rows = rows};
    double absolute = 0, relative = 0, squared = 0, spread = 0, measured_norm = 0, predicted_norm = 0;
    bool varies = false;
    for (size_t row = 0; row < rows; row++) {
        const double truth = measured[row * stride], estimate = predicted[row * stride], miss = truth - estimate;
        scores.zero_targets += truth == 0;
        varies |= truth != measured[0];
        absolute += fabs(miss);
        relative += truth == 0 ? NAN : fabs(miss / truth);
        squared += miss * miss;
        spread += (truth - mean) * (truth - mean);
        measured_norm += truth * truth;
        predicted_norm += estimate * estimate;
    }
    scores.mae = absolute / count;
    scores.mre = relative / count;
    scores.mape = 100 * scores.mre;
    scores.mse = squared / count;
    scores.rmse = sqrt(scores.mse);
    scores.tic = sqrt(squared) / (sqrt(measured_norm) + sqrt(predicted_norm));
    scores.r2 = varies ? 1 - squared / spread : NAN;
    return scores;
}

json_t *scores_to_json(const Scores *scores) {
    return json_pack("{so so so so so so so sI sI}", "mae", json_from_number(scores->mae), "mre",
                     json_from_number(scores->mre), "rmse", json_from_number(scores->rmse), "tic",
                     json_from_number(scores->tic), "mse", json_from_number(scores->mse), "mape",
                     json_from_number(scores->mape), "r2", json_from_number(scores->r2), "rows",
                     (json_int_t)scores->rows, "zero_targets", (json_int_t)scores->zero_targets);
}

Scores scores_from_json(const json_t *json) {
    return (Scores){.rows = (size_t)json_get_integer(json, "rows", 0),
                    .zero_targets = (size_t)json_get_integer(json, "zero_targets", 0),
                    .mae = json_get_number(json, "mae"),
                    .mre = json_get_number(json, "mre"),
                    .rmse = json_get_number(json, "rmse"),
                    .tic = json_get_number(json, "tic"),
                    .mse = json_get_number(json, "mse"),
                    .mape = json_get_number(json, "mape"),
                    .r2 = json_get_number(json, "r2")};
}
