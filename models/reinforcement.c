#include "models/reinforcement.h"

#include <math.h>

Verification reinforcement_verify(ReinforcementRule rule, const double *predicted, const double *measured,
                                  size_t count) {
    Verification verification = {STEP_WAIT, NAN, 0};
    double squares = 0, misses = 0, sizes = 0;
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++) {
        verification.rows += isfinite(measured[i]) != 0;
        const double miss = fabs(predicted[i] - measured[i]);
        if (!isfinite(miss))
            continue;
        pairs++;
        squares += miss * miss;
        misses += miss;
        sizes += fabs(measured[i]);
    }
    if (pairs > 0 && rule.measure == ERROR_RMS)
        verification.error = sqrt(squares / (double)pairs);
    else if (pairs > 0)
        verification.error = misses > 0 ? misses / sizes : 0;
    if (verification.rows > 0 && verification.rows >= rule.enough)
        verification.step = pairs >= rule.enough && verification.error <= rule.goal ? STEP_GOAL_MET : STEP_REFIT;
    return verification;
}
