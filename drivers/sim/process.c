#include "drivers/sim/process.h"

#include <math.h>

double fault_level(Fault fault, Time now) {
    if (now < fault.from || (fault.until && now >= fault.until))
        return 0;
    return now - fault.from >= fault.ramp ? fault.size : fault.size * (double)(now - fault.from) / (double)fault.ramp;
}

void read_sensors(const Signal *signals, size_t count, const double *truth, FrozenSensor frozen, Time now,
                  Random noises[NOISE_STREAMS], double *readings) {
    for (size_t i = 0; i < count; i++) {
        const Signal *signal = &signals[i];
        const double noise = signal->noise > 0 ? signal->noise * random_normal(&noises[signal->stream]) : 0;
        const double value = truth[i] == 0 ? 0 : truth[i] + noise;
        if (i != frozen.signal || fault_level(frozen.fault, now) == 0)
            readings[i] = signal->type == TYPE_FLOAT32 ? (float)value : rint(value / signal->scale) * signal->scale;
    }
}

Wander wander_start(Random *random, double deviation, Duration memory) {
    const double kept = exp(-(double)SIM_STEP / (double)memory);
    return (Wander){deviation * random_normal(random), kept, deviation * sqrt(1 - kept * kept)};
}

double wander_step(Wander *wander, Random *random) {
    wander->value = wander->kept * wander->value + wander->kick * random_normal(random);
    return wander->value;
}

bool happens(Random *random, Duration mean_gap) {
    return random_uniform(random) * (double)mean_gap < (double)SIM_STEP;
}

Duration duration_between(Random *random, Duration shortest, Duration longest) {
    return time_floor((Duration)random_between(random, (double)shortest, (double)longest), SIM_STEP);
}

double approach(double value, double goal, Duration lag) {
    return value + (goal - value) * (double)SIM_STEP / (double)(lag + SIM_STEP);
}
