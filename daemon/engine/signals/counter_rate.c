#include "daemon/engine/signals/counter_rate.h"

#include <math.h>

/* A fall is a wrap only if the rate then stays within this multiple of the fastest seen; else it is a reset. */
#define PLAUSIBLE_SPEEDUP 3

static double rise_per_second(CounterRate *rate, const RateConfig *config, Time time, double count) {
    const double seconds = duration_seconds(time - rate->time), rise = (count - rate->count) / seconds;
    if (rise >= 0) {
        rate->fastest = fmax(rate->fastest, rise);
        return rise;
    }
    const double wrapped = rise + config->wraps_at / seconds;
    return wrapped >= 0 && wrapped <= PLAUSIBLE_SPEEDUP * rate->fastest ? wrapped : NAN;
}

double counter_rate_update(CounterRate *rate, const RateConfig *config, Time time, double count, Time expires) {
    const Duration since_last = time - rate->time, window = MAX(config->over, MIN(since_last, expires - time));
    if (rate->started && since_last > 0) {
        /* Across a long gap the counter may have wrapped any number of times. */
        const double rise = since_last <= window ? rise_per_second(rate, config, time, count) : NAN;
        rate->rise.exact = window;
        trace_add(&rate->rise, rate->time, rise, time, since_last);
    }
    rate->time = time;
    rate->count = count;
    rate->started = true;
    return duration_seconds(config->per) *
           integral_mean(trace_integral(&rate->rise, time - window), trace_integral(&rate->rise, time), window);
}
