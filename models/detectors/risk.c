#include "models/detectors/risk.h"

#include <math.h>

#include "models/statistics.h"

static const double Z_90 = 1.6448536269514722;

double interval_deviation(double low, double high) {
    return (high - low) / (2 * Z_90);
}

/* `room` runs from the estimate to the limit, and is negative past it. `outward` and `inward` are the interval's reach
 * to the limit's side and to the other. */
static double chance_past(double room, double outward, double inward) {
    const double reach = room >= 0 ? outward : inward;
    if (isinf(room) || !(reach > 0))
        return room < 0;
    return normal_cdf(-room * Z_90 / reach);
}

double limit_risk(double estimate, double low, double high, double limit_low, double limit_high) {
    if (isnan(estimate))
        return NAN;
    const double down = estimate - low, up = high - estimate;
    return fmin(1, chance_past(estimate - limit_low, down, up) + chance_past(limit_high - estimate, up, down));
}
