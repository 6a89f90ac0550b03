/* The bias of plain models: a Kalman filter on a level that wanders slowly beside the lab's noise. */
#pragma once

#include <math.h>

typedef struct {
    double bias;
    double doubt;         /* the bias's variance, as a share of the noise's */
    double squared_error; /* of recent estimates; NaN if unknown */
} Level;

static inline Level level_start(double usual_error) {
    return (Level){.doubt = 0.3, .squared_error = usual_error > 0 ? usual_error * usual_error : NAN};
}

/* `miss` is the result less the estimate, the bias included. Its pull is clipped at three usual errors. */
static inline void level_learn(Level *level, double miss) {
    const double wander = 0.03, forgetting = 0.1, most = 3 * sqrt(level->squared_error);
    const double pull = fabs(miss) > most && most > 0 ? copysign(most, miss) : miss;
    const double gain = level->doubt / (level->doubt + 1);
    level->bias += gain * pull;
    level->doubt = (1 - gain) * level->doubt + wander;
    level->squared_error =
        isnan(most) ? pull * pull : (1 - forgetting) * level->squared_error + forgetting * pull * pull;
}
