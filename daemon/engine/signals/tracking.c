#include "daemon/engine/signals/tracking.h"

#include <math.h>

enum { PREFETCHED_INPUTS = 3 };

/* A machine that was not heard of for this long may have stood, as when its PLC is switched off with it. */
static const Duration POSSIBLE_STOP = 30 * MINUTE;

typedef struct {
    const Signals *signals;
    size_t line_index;
    const LineConfig *line; /* NULL for a monitor without one */
    const LineTraces *traces;
    const StationConfig *reference; /* where the material is at the given time; NULL if nothing has a station */
} Track;

typedef struct {
    Time from, to;
} Passage;

static bool is_downstream(const StationConfig *station, const StationConfig *other) {
    return station->to_m != other->to_m ? station->to_m > other->to_m : station->plus < other->plus;
}

static const StationConfig *further(const LineConfig *line, const StationConfig *so_far, size_t index) {
    if (index == NONE)
        return so_far;
    const StationConfig *station = &line->stations.items[index];
    return !so_far || is_downstream(station, so_far) ? station : so_far;
}

static const StationConfig *last_station(const LineConfig *line, const MonitorConfig *monitor) {
    const StationConfig *last = NULL;
    for (size_t i = 0; line->stations.count && i < monitor->inputs.count; i++)
        last = further(line, last, monitor->inputs.items[i].station);
    return last && line->product != NONE ? further(line, last, line->product_at) : last;
}

static Track track_of(const Signals *signals, const Config *config, const MonitorConfig *monitor) {
    if (monitor->line == NONE)
        return (Track){.signals = signals, .line_index = NONE};
    const LineConfig *line = &config->lines.items[monitor->line];
    return (Track){signals, monitor->line, line, signals_line(signals, monitor->line), last_station(line, monitor)};
}

static Time time_at(const Track *track, Time time, const StationConfig *station, double place_m) {
    if (place_m == track->reference->to_m)
        return time + track->reference->plus - station->plus;
    const Time there = trace_time_of_change(&track->traces->speed, time, place_m - track->reference->to_m);
    return there == NO_TIME ? NO_TIME : there - station->plus;
}

static Passage passage_of(const Track *track, Time time, size_t station_index) {
    if (station_index == NONE || !track->reference)
        return (Passage){time, time};
    const StationConfig *station = &track->line->stations.items[station_index];
    const Time to = time_at(track, time, station, station->to_m);
    const Time from = station->from_m == station->to_m ? to : time_at(track, time, station, station->from_m);
    return from == NO_TIME || to == NO_TIME ? (Passage){NO_TIME, NO_TIME} : (Passage){from, to};
}

bool sampled_upstream(const Config *config, const MonitorConfig *monitor) {
    if (monitor->sampled_at == NONE)
        return false;
    const LineConfig *line = &config->lines.items[monitor->line];
    const StationConfig *last = last_station(line, monitor);
    return last && is_downstream(last, &line->stations.items[monitor->sampled_at]);
}

Time track_sample(const Signals *signals, const Config *config, const MonitorConfig *monitor, Time sampled) {
    Track track = track_of(signals, config, monitor);
    const StationConfig *last = track.reference;
    if (!last || monitor->sampled_at == NONE)
        return sampled;
    track.reference = &track.line->stations.items[monitor->sampled_at];
    if (last->to_m > track.reference->to_m)
        sampled += track.reference->plus;
    return time_at(&track, sampled, last, last->to_m);
}

/* The lags of the frame that is being read, and where the input in hand goes. */
typedef struct {
    size_t count, stride; /* of the lags; between an input's features */
    Duration edges[MAX_LAGS + 1];
    double *features;  /* its current value, and then its lags */
    uint32_t *cursors; /* one for each edge */
} Windows;

static void read_tag(const Trace *trace, Passage window, const Windows *windows, bool *held) {
    if (window.from < window.to)
        windows->features[0] = integral_mean(trace_integral(trace, window.from), trace_integral(trace, window.to),
                                             window.to - window.from);
    else
        windows->features[0] = trace_value(trace, window.to, held);
    if (windows->count)
        trace_means(trace, window.to, windows->edges, windows->count, windows->cursors,
                    windows->features + windows->stride, windows->stride);
}

static void read_time_in(const Track *track, Time time, size_t station, const Windows *windows) {
    for (size_t k = 0; k <= windows->count; k++) {
        const Duration back = k ? (windows->edges[k - 1] + windows->edges[k]) / 2 : 0;
        const Passage passage = passage_of(track, time - back, station);
        /* A piece that stood through a stop says nothing about the ones around it. */
        const bool typical = k == 0 || !trace_departs_from(&track->traces->running, 1, passage.from, passage.to);
        windows->features[k * windows->stride] =
            passage.to != NO_TIME && typical ? duration_seconds(passage.to - passage.from) : NAN;
    }
}

/* Returns when the input was first measured for this material, or NEVER if that is not known. */
static Time read_input(const Track *track, const InputConfig *input, Time time, const Windows *windows, bool *held) {
    Passage window = input->station == NONE ? (Passage){time, time} : passage_of(track, time, input->station);
    if (window.to == NO_TIME)
        return NEVER;
    window.to -= input->delay;
    window.from = MIN(window.from - input->delay, window.to - input->average);
    if (input->tag == NONE)
        read_time_in(track, time, input->station, windows);
    else
        read_tag(signals_input(track->signals, track->line_index, input->tag), window, windows, held);
    return window.from;
}

/* Returns whether the product changed just before this material. */
static bool read_product(const Track *track, Frame *frame) {
    if (track->line->product == NONE)
        return false;
    const Trace *codes = signals_trace(track->signals, track->line->product);
    const Time time = passage_of(track, frame->time, track->line->product_at).to;
    bool held;
    const double code = trace_value(codes, time, &held);
    if (isnan(code))
        return false;
    signals_product_name(track->signals, track->line, code, frame->product, sizeof frame->product);
    return track->line->settle_change > 0 && trace_departs_from(codes, code, time - track->line->settle_change, time);
}

static LineState line_state(const Track *track, const MonitorConfig *monitor, Time begun, Time time,
                            bool product_changed, bool *starting) {
    if (track->line->running.text) {
        bool held;
        const double running = trace_value(&track->traces->running, time, &held);
        if (running != 1)
            return isnan(running) ? LINE_UNKNOWN : LINE_STOPPED;
        const Time settled = begun - track->line->settle_start;
        *starting = trace_departs_from(&track->traces->running, 1, settled, time) ||
                    (monitor->kind == MONITOR_MEASURED &&
                     trace_gap_ended(&track->traces->running, POSSIBLE_STOP, settled, time));
        if (*starting)
            return LINE_SETTLING;
    }
    return product_changed ? LINE_SETTLING : LINE_RUNNING;
}

Time track_frame(const Signals *signals, const Config *config, const MonitorConfig *monitor, const Lags *lags,
                 Time time, Frame *frame, bool *held) {
    *frame = (Frame){.time = time, .line = LINE_UNKNOWN, .measured = NAN, .features = frame->features};
    double *features = frame->features;
    for (size_t i = 0, count = feature_count(monitor, lags); i < count; i++)
        features[i] = NAN;
    if (time == NO_TIME)
        return NO_TIME;
    const Track track = track_of(signals, config, monitor);
    Time begun = time;
    bool traced = true;
    Windows windows = {lags->count, monitor->inputs.count,
                       .cursors = signals_cursors(signals, (size_t)(monitor - config->monitors.items))};
    for (size_t k = 0; k <= lags->count; k++)
        windows.edges[k] = (Duration)(lags->edges[k] * (double)lags->step);
    for (size_t i = 0; i < monitor->inputs.count; i++) {
        const InputConfig *input = &monitor->inputs.items[i];
        bool is_held = false;
        if (lags->count && i + PREFETCHED_INPUTS < monitor->inputs.count && input[PREFETCHED_INPUTS].tag != NONE)
            trace_prefetch(signals_input(signals, monitor->line, input[PREFETCHED_INPUTS].tag),
                           windows.cursors + PREFETCHED_INPUTS * (1 + lags->count), lags->count);
        windows.features = frame->features + i;
        const Time first = read_input(&track, input, time, &windows, &is_held);
        windows.cursors += 1 + lags->count;
        begun = MIN(begun, first);
        traced &= first != NEVER;
        if (held)
            held[i] = is_held;
        if (input->tag != NONE)
            frame->spacing = MAX(frame->spacing, signals_input(signals, monitor->line, input->tag)->period);
    }
    if (monitor->kind == MONITOR_MEASURED) {
        const Trace *target = signals_trace(signals, monitor->target);
        bool is_held = false;
        const double measured = trace_value(target, time, &is_held);
        frame->measured = is_held ? NAN : measured;
        frame->spacing = MAX(frame->spacing, target->period);
    }
    frame->line = track.line ? line_state(&track, monitor, begun, time, read_product(&track, frame), &frame->starting)
                             : LINE_RUNNING;
    if (!track.reference)
        return begun;
    const Time product_read = passage_of(&track, time, track.line->product == NONE ? NONE : track.line->product_at).to;
    return traced ? MIN(begun, product_read) : NO_TIME;
}
