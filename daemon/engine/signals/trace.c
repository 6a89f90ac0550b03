#include "daemon/engine/signals/trace.h"

#include <math.h>

enum { HELD_PERIODS = 2, THINNING = 64, NEAR_POINTS = 4, FIRST_CAPACITY = 256 };

/* Multiplying is faster than duration_seconds(). */
#define SECONDS_A_MICROSECOND (1.0 / (double)SECOND)

/* Nothing that a plant measures is this large; it would swamp the integral. */
#define LARGEST_VALUE 1e18

static inline Integral integral_extended(Integral integral, double area, Duration known) {
    const double sum = integral.area + area, part = sum - integral.area;
    return (Integral){sum, integral.area_rest + (integral.area - (sum - part)) + (area - part), integral.known + known};
}

static double area_between(Integral from, Integral to) {
    return (to.area - from.area) + (to.area_rest - from.area_rest);
}

static inline Integral integral_after(const TracePoint *point, Time time) {
    if (isnan(point->value))
        return point->before;
    return integral_extended(point->before, point->value * ((double)(time - point->time) * SECONDS_A_MICROSECOND),
                             time - point->time);
}

__attribute__((noinline)) static void thin(Trace *trace, Time now) {
    TracePoint *points = trace->points.items;
    size_t kept = 0;
    for (size_t i = 0; i < trace->points.count; i++) {
        const Time next = i + 1 < trace->points.count ? points[i + 1].time : now;
        const Duration age = now - next;
        const bool needless = trace->category || (kept && next - points[kept - 1].time <= age / THINNING);
        if (age <= trace->exact || !needless)
            points[kept++] = points[i];
    }
    trace->points.count = kept;
    if (kept > trace->points.capacity * 3 / 4) {
        trace->points.capacity += trace->points.capacity / 2;
        RESIZE(trace->points.items, trace->points.capacity);
    }
}

static inline void append(Trace *trace, Time time, double value) {
    TracePoint point = {.time = time, .value = value};
    if (trace->points.count) {
        TracePoint *last = &trace->points.items[trace->points.count - 1];
        if (last->value == value || (isnan(last->value) && isnan(value)))
            return;
        if (last->time >= time) {
            last->value = value;
            return;
        }
        point.before = integral_after(last, time);
        if (trace->points.count == trace->points.capacity)
            thin(trace, time);
    } else if (!trace->points.capacity) {
        trace->points.capacity = FIRST_CAPACITY;
        RESIZE(trace->points.items, FIRST_CAPACITY);
    }
    PUSH(trace->points, point);
}

void trace_add(Trace *trace, Time time, double value, Time expires, Duration period) {
    if (trace->points.count && time > trace->expires)
        append(trace, trace->expires, NAN);
    append(trace, time, fabs(value) < LARGEST_VALUE ? value : NAN);
    trace->expires = MAX(expires, time);
    trace->period = period;
}

/* The last point that is not after `time`, or NONE. */
static size_t point_at(const Trace *trace, Time time) {
    const TracePoint *points = trace->points.items;
    const size_t count = trace->points.count;
    if (count == 0 || time < points[0].time)
        return NONE;
    if (time >= points[count - 1].time)
        return count - 1;
    /* Steps in powers of two meet the same points however many have been added, so those stay in the cache. */
    size_t first = 0;
    for (size_t step = (size_t)1 << (63 - __builtin_clzll(count)); step; step /= 2)
        first += points[MIN(first + step, count - 1)].time <= time ? step : 0;
    return first;
}

double trace_value(const Trace *trace, Time time, bool *held) {
    const size_t index = point_at(trace, time);
    if (index == NONE)
        return NAN;
    const TracePoint *point = &trace->points.items[index];
    if (!isnan(point->value) && time < trace->expires)
        return point->value;
    const Time gap_start = isnan(point->value) ? point->time : trace->expires;
    const double before = isnan(point->value) && index > 0 ? point[-1].value : point->value;
    if (isnan(before) || time - gap_start >= HELD_PERIODS * trace->period)
        return NAN;
    *held = true;
    return before;
}

/* The same, but it first looks at the few points from `*cursor` on. */
static inline size_t point_near(const Trace *trace, Time time, uint32_t *cursor) {
    const TracePoint *points = trace->points.items;
    size_t index = *cursor;
    for (size_t end = MIN(index + NEAR_POINTS, trace->points.count); index < end && points[index].time <= time; index++)
        if (index + 1 == trace->points.count || time < points[index + 1].time) {
            *cursor = (uint32_t)index;
            return index;
        }
    index = point_at(trace, time);
    *cursor = (uint32_t)index;
    return index;
}

static inline Integral integral_at(const Trace *trace, size_t index, Time time) {
    if (index == NONE)
        return trace->points.count ? trace->points.items[0].before : (Integral){0};
    const TracePoint *point = &trace->points.items[index];
    if (point->time == time)
        return point->before;
    if (index + 1 == trace->points.count)
        return integral_after(point, MIN(time, trace->expires));
    /* Points between these two may have been thinned out. */
    const double share = (double)(time - point->time) / (double)(point[1].time - point->time);
    return integral_extended(point->before, share * area_between(point->before, point[1].before),
                             (Duration)(share * (double)(point[1].before.known - point->before.known) + 0.5));
}

Integral trace_integral(const Trace *trace, Time time) {
    return integral_at(trace, point_at(trace, time), time);
}

static inline double mean_between(Integral from, Integral to, Duration window) {
    const Duration known = to.known - from.known;
    return known > 0 && 3 * known >= window ? area_between(from, to) / ((double)known * SECONDS_A_MICROSECOND) : NAN;
}

double integral_mean(Integral from, Integral to, Duration window) {
    return mean_between(from, to, window);
}

void trace_means(const Trace *trace, Time time, const Duration *edges, size_t count, uint32_t *cursors, double *means,
                 size_t stride) {
    Integral later = integral_at(trace, point_near(trace, time - edges[0], cursors), time - edges[0]);
    for (size_t k = 1; k <= count; k++, means += stride) {
        const Integral earlier = integral_at(trace, point_near(trace, time - edges[k], cursors + k), time - edges[k]);
        *means = mean_between(earlier, later, edges[k] - edges[k - 1]);
        later = earlier;
    }
}

Time trace_time_of_change(const Trace *trace, Time time, double change) {
    if (change == 0)
        return time;
    const TracePoint *points = trace->points.items;
    const Integral start = trace_integral(trace, time);
    size_t first = 0, count = trace->points.count;
    if (count == 0 || area_between(start, points[0].before) > change)
        return NO_TIME;
    const size_t last = count - 1;
    while (count > 1) {
        const size_t half = count / 2;
        first += area_between(start, points[first + half].before) <= change ? half : 0;
        count -= half;
    }
    const TracePoint *point = &points[first];
    const Time end = first == last ? trace->expires : point[1].time;
    const double rise = area_between(point->before, first == last ? integral_after(point, end) : point[1].before);
    const double share = (change - area_between(start, point->before)) / rise;
    if (!(share <= 1))
        return NO_TIME;
    const Time found = point->time + llround(share * (double)(end - point->time));
    const Duration span = llabs(time - found), known = llabs(start.known - trace_integral(trace, found).known);
    return 10 * known >= 9 * span ? found : NO_TIME;
}

bool trace_departs_from(const Trace *trace, double value, Time from, Time to) {
    for (size_t i = point_at(trace, to); i != NONE; i--) {
        const TracePoint *point = &trace->points.items[i];
        if (!isnan(point->value) && point->value != value)
            return true;
        if (!isnan(point->value) && point->time <= from)
            break;
    }
    return false;
}

bool trace_gap_ended(const Trace *trace, Duration least, Time from, Time to) {
    const TracePoint *points = trace->points.items;
    for (size_t i = point_at(trace, to); i != NONE && i > 0 && points[i].time > from; i--)
        if (isnan(points[i - 1].value) && points[i].time - points[i - 1].time >= least)
            return true;
    return false;
}
