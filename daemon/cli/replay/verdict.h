/* Whether the sensors add anything to what the lab's results alone would tell. */
#pragma once

#include "base/json.h"

typedef struct {
    Time made, reported;
    size_t product; /* counted from 0 */
    double value;
    double estimate;     /* as published; NaN for a result that is only history */
    double product_mean; /* filled in: of the product's last results that were known when it was made, or NaN */
} JudgedResult;

/* The gain is the share by which the estimate's RMSE is below that of the best forecast from the lab's results alone.
 */
typedef struct {
    size_t compared;
    double rmse, rmse_lab_alone;
    double gain, gain_low, gain_high; /* with its 90% interval; NaN if too few were compared */
} SensorGain;

/* The results are in reported order. */
SensorGain sensor_gain(JudgedResult *results, size_t count);

/* The "sensors" member of a monitor's score, with the verdict in words: see docs/replay.md. */
json_t *sensor_verdict(const SensorGain *gain);
