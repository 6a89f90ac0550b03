/* The bias of an ensemble in which no member gives one: a Kalman filter on a level that is a slow random walk. */
#pragma once

#include <math.h>

typedef struct {
    double bias;
    double variance;      /* of the bias, as a share of the measurement noise's */
    double squared_error; /* of recent predictions; NaN if unknown */
} Level;

static inline Level level_start(double bias, double usual_error) {
    return (Level){bias, 0.3, usual_error > 0 ? usual_error * usual_error : NAN};
}

/* `error` is the measurement less the prediction, the bias included. It is clipped at three usual errors. */
static inline void level_observe(Level *level, double error) {
    const double walk_variance = 0.03, forgetting = 0.1, most = 3 * sqrt(level->squared_error);
    const double clipped = fabs(error) > most && most > 0 ? copysign(most, error) : error;
    const double gain = level->variance / (level->variance + 1);
    level->bias += gain * clipped;
    level->variance = (1 - gain) * level->variance + walk_variance;
    level->squared_error =
        isnan(most) ? clipped * clipped : (1 - forgetting) * level->squared_error + forgetting * clipped * clipped;
}
