#include "daemon/engine/signals/counter_rate.h"

#include <math.h>

/* A fall is a wrap only if the rate then stays within this multiple of the fastest seen; else it is a reset. */
#define PLAUSIBLE_SPEEDUP 3

/* A rise of this multiple of the fastest seen is believed only if the last such was like it. */
#define SUDDEN_SPEEDUP 30

static double judge_fall(CounterRate *rate, double wrapped) {
    rate->doubted = 0;
    if (wrapped >= 0 && wrapped <= PLAUSIBLE_SPEEDUP * rate->fastest)
        return wrapped;
    rate->fallen = true;
    rate->fell_from = rate->count;
    return NAN;
}

/* A jump is no production if it undoes a fall, or if it stands alone: the first reading after a device's start may be
 * 0, a meter may be preset, and one reading may be wild. */
static double judge_rise(CounterRate *rate, double count, double rise) {
    const bool fast = rise > PLAUSIBLE_SPEEDUP * rate->fastest, regained = rate->fallen && count >= rate->fell_from;
    const bool sudden =
        (rate->fastest > 0 && rise > SUDDEN_SPEEDUP * rate->fastest) || count - rate->count > fabs(rate->count);
    const bool confirmed = rise <= PLAUSIBLE_SPEEDUP * rate->doubted && rate->doubted <= PLAUSIBLE_SPEEDUP * rise;
    rate->fallen &= !regained;
    if (fast && regained)
        return NAN;
    if (fast && sudden && !confirmed) {
        rate->doubted = rise;
        return NAN;
    }
    rate->fastest = fmax(rate->fastest, rise);
    return rise;
}

static double rise_per_second(CounterRate *rate, const RateConfig *config, Time time, double count) {
    const double seconds = duration_seconds(time - rate->time), rise = (count - rate->count) / seconds;
    const bool stands_after_jump = rate->jumped_at && rate->count == rate->jumped_to;
    const bool was_rising = rate->rose_at && rate->jumped_at - rate->rose_at <= config->over;
    /* Standing after a jump may be a wrong reading that lasts, rather than a stop, above all if it was rising. */
    const bool doubtful = time - rate->jumped_at < config->over || (was_rising && !rate->resets_as_it_stops);
    if (rise == 0)
        return stands_after_jump && doubtful ? NAN : 0;
    const bool stood_long = stands_after_jump && rate->time - rate->jumped_at >= config->over;
    const bool had_fallen = rate->fallen;
    const double believed =
        rise < 0 ? judge_fall(rate, rise + config->wraps_at / seconds) : judge_rise(rate, count, rise);
    if (!isnan(believed)) {
        rate->resets_as_it_stops |= stood_long && was_rising;
        rate->rose_at = time;
        return believed;
    }
    /* It was one, so the stop that it came to pass for never happened. */
    if (stood_long) {
        rate->rise.points.count = 0;
        rate->resets_as_it_stops = false;
    }
    rate->jumped_to = count;
    rate->jumped_at = had_fallen && !rate->fallen ? 0 : time;
    return NAN;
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
