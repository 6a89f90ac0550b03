#include "models/detectors/risk.h"

#include <math.h>

#include "models/statistics.h"

double interval_deviation(double low, double high) {
    return (high - low) / (2 * NORMAL_95TH_PERCENTILE);
}

/* `room` runs from the estimate to the limit, and is negative past it. `outward` and `inward` are the interval's reach
 * to the limit's side and to the other. */
static double chance_past(double room, double outward, double inward) {
    const double reach = room >= 0 ? outward : inward;
    if (isinf(room) || !(reach > 0))
        return room < 0;
    return normal_cdf(-room * NORMAL_95TH_PERCENTILE / reach);
}

double limit_risk(double estimate, double low, double high, double limit_low, double limit_high) {
    if (isnan(estimate))
        return NAN;
    const double down = estimate - low, up = high - estimate;
    return fmin(1, chance_past(estimate - limit_low, down, up) + chance_past(limit_high - estimate, up, down));
}
