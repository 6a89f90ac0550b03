#include "daemon/engine/signals/signals.h"

#include <math.h>

#include "config/expression.h"
#include "daemon/engine/lags.h"
#include "daemon/engine/signals/counter_rate.h"
#include "daemon/engine/signals/dependencies.h"

enum { CURRENT_PERIODS = 3, REMEMBERED_TEXTS = 256 };
#define CATEGORY_MEMORY (7 * DAY)

typedef struct {
    Time time, expires;
    Duration period;
    Quality quality;
} Freshness;

typedef struct {
    Freshness latest;
    Duration gap;               /* between the last two samples */
    Trace *trace;               /* NULL where no monitor needs the past */
    size_t line_place;          /* 1 + its place among the inputs of the last line that took it up; 0 if none has */
    double believed;            /* its last good value that was no fault code; NaN at first */
    bool measures;              /* a model reads it, so it is a quantity and not a code or a count of things */
    Duration configured, slack; /* its period, and how much longer a sample may be in coming */
} Tag;

typedef struct {
    size_t tag;
    Expression *expression, *when;
    CounterRate rate;
} Derived;

typedef struct {
    size_t index;
    Expression *running;
    bool stopped;
    Time switched; /* when it last stopped or started */
} WatchedLine;

/* What a sensor reads while its line stands says nothing about the material, so that time is a gap. */
typedef struct {
    size_t tag;
    Trace trace;
} LineInput;

typedef ARRAY(LineInput) LineInputs;

typedef struct {
    double code;
    char *text;
} CodeText;

struct Signals {
    const Config *config;
    Tag *tags;
    double *values;
    bool *sources;
    ARRAY(Derived) derived;
    ARRAY(Sample) newly_derived;
    ARRAY(WatchedLine) watched_lines;
    LineTraces *lines;
    LineInputs *line_inputs; /* for each line */
    bool *running;
    uint32_t **cursors; /* for each monitor that it serves */
    ARRAY(CodeText) texts;
};

static Expression *expression_or_null(const Formula *formula) {
    return formula->text ? expression_create(formula) : NULL;
}

static Trace *tag_trace(Signals *signals, size_t tag) {
    if (!signals->tags[tag].trace)
        signals->tags[tag].trace = NEW(Trace, 1);
    return signals->tags[tag].trace;
}

static bool can_stop(const Signals *signals, size_t line) {
    return line != NONE && signals->config->lines.items[line].running.text;
}

static Trace *find_line_input(const Signals *signals, size_t line, size_t tag) {
    const LineInputs *inputs = &signals->line_inputs[line];
    const size_t place = signals->tags[tag].line_place;
    if (place && place <= inputs->count && inputs->items[place - 1].tag == tag)
        return &inputs->items[place - 1].trace;
    for (size_t i = 0; place && i < inputs->count; i++)
        if (inputs->items[i].tag == tag)
            return &inputs->items[i].trace;
    return NULL;
}

static Trace *input_trace(Signals *signals, size_t line, size_t tag) {
    if (!can_stop(signals, line))
        return tag_trace(signals, tag);
    if (!find_line_input(signals, line, tag)) {
        PUSH(signals->line_inputs[line], (LineInput){.tag = tag});
        signals->tags[tag].line_place = signals->line_inputs[line].count;
    }
    return find_line_input(signals, line, tag);
}

static void keep_exact(Trace *trace, Duration reach) {
    trace->exact = MAX(trace->exact, reach);
}

static void serve_monitor(Signals *signals, const MonitorConfig *monitor) {
    const Duration reach = monitor_reach(signals->config, monitor);
    signals->cursors[monitor - signals->config->monitors.items] = NEW(uint32_t, monitor->inputs.count * (MAX_LAGS + 1));
    mark_monitor_tags(signals->config, monitor, signals->sources);
    if (monitor->kind == MONITOR_MEASURED)
        tag_trace(signals, monitor->target);
    for (size_t i = 0; i < monitor->inputs.count; i++)
        if (monitor->inputs.items[i].tag != NONE)
            keep_exact(input_trace(signals, monitor->line, monitor->inputs.items[i].tag), reach);
    if (monitor->line == NONE)
        return;
    keep_exact(&signals->lines[monitor->line].speed, reach);
    const size_t product = signals->config->lines.items[monitor->line].product;
    if (product != NONE) {
        keep_exact(tag_trace(signals, product), reach + CATEGORY_MEMORY);
        tag_trace(signals, product)->category = true;
    }
}

static void mark_measures(Signals *signals) {
    const Config *config = signals->config;
    AUTO_FREE bool *read = NEW(bool, config->tags.count);
    for (size_t i = 0; i < config->monitors.count; i++) {
        MonitorConfig without_line = config->monitors.items[i];
        without_line.line = NONE;
        mark_monitor_tags(config, &without_line, read);
    }
    mark_source_tags(config, read);
    for (size_t i = 0; i < config->tags.count; i++) {
        signals->tags[i].measures = read[i] && config->tags.items[i].type != TYPE_TEXT;
        signals->tags[i].believed = NAN;
    }
}

static void prepare_tags(Signals *signals, bool all) {
    const Config *config = signals->config;
    mark_source_tags(config, signals->sources);
    mark_measures(signals);
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        signals->values[i] = NAN;
        signals->tags[i].configured = tag->period > 0 ? tag->period : SECOND;
        signals->tags[i].slack = tag->link == NONE ? 0 : 2 * config->links.items[tag->link].timeout;
        signals->tags[i].latest = (Freshness){NO_TIME, NO_TIME, 0, QUALITY_MISSING};
        if (tag_is_derived(tag) && (all || signals->sources[i]))
            PUSH(signals->derived, (Derived){.tag = i,
                                             .expression = expression_or_null(&tag->derivation->expression),
                                             .when = expression_or_null(&tag->derivation->when)});
    }
}

static Signals *allocate(const Config *config) {
    Signals *signals = NEW(Signals, 1);
    *signals = (Signals){.config = config,
                         .tags = NEW(Tag, config->tags.count),
                         .values = NEW(double, config->tags.count),
                         .sources = NEW(bool, config->tags.count),
                         .lines = NEW(LineTraces, config->lines.count),
                         .line_inputs = NEW(LineInputs, config->lines.count),
                         .running = NEW(bool, config->lines.count),
                         .cursors = NEW(uint32_t *, config->monitors.count)};
    for (size_t i = 0; i < config->lines.count; i++) {
        signals->lines[i].running = (Trace){.exact = CATEGORY_MEMORY, .category = true};
        signals->running[i] = !config->lines.items[i].running.text;
    }
    return signals;
}

static void watch_line(Signals *signals, size_t line) {
    PUSH(signals->watched_lines,
         (WatchedLine){.index = line, .running = expression_or_null(&signals->config->lines.items[line].running)});
}

Signals *signals_create(const Config *config, size_t monitor) {
    Signals *signals = allocate(config);
    for (size_t i = 0; i < config->monitors.count; i++)
        if (monitor == NONE || monitor == i)
            serve_monitor(signals, &config->monitors.items[i]);
    prepare_tags(signals, monitor == NONE);
    for (size_t i = 0; i < config->lines.count; i++)
        if (monitor == NONE || config->monitors.items[monitor].line == i)
            watch_line(signals, i);
    return signals;
}

Signals *signals_of_tags(const Config *config, const bool *tags) {
    Signals *signals = allocate(config);
    memcpy(signals->sources, tags, config->tags.count * sizeof *tags);
    prepare_tags(signals, false);
    for (size_t i = 0; i < config->lines.count; i++) {
        const IndexList *read = &config->lines.items[i].running.tags;
        bool known = read->count > 0;
        for (size_t k = 0; k < read->count; k++)
            known &= signals->sources[read->items[k]];
        if (known)
            watch_line(signals, i);
    }
    return signals;
}

void signals_destroy(Signals *signals) {
    if (!signals)
        return;
    for (size_t i = 0; i < signals->config->tags.count; i++) {
        if (signals->tags[i].trace)
            free(signals->tags[i].trace->points.items);
        free(signals->tags[i].trace);
    }
    for (size_t i = 0; i < signals->derived.count; i++) {
        expression_destroy(signals->derived.items[i].expression);
        expression_destroy(signals->derived.items[i].when);
        free(signals->derived.items[i].rate.rise.points.items);
    }
    for (size_t i = 0; i < signals->watched_lines.count; i++)
        expression_destroy(signals->watched_lines.items[i].running);
    for (size_t i = 0; i < signals->config->lines.count; i++) {
        free(signals->lines[i].running.points.items);
        free(signals->lines[i].speed.points.items);
        for (size_t k = 0; k < signals->line_inputs[i].count; k++)
            free(signals->line_inputs[i].items[k].trace.points.items);
        free(signals->line_inputs[i].items);
    }
    for (size_t i = 0; i < signals->texts.count; i++)
        free(signals->texts.items[i].text);
    for (size_t i = 0; i < signals->config->monitors.count; i++)
        free(signals->cursors[i]);
    free(signals->cursors);
    free(signals->texts.items);
    free(signals->running);
    free(signals->line_inputs);
    free(signals->lines);
    free(signals->watched_lines.items);
    free(signals->newly_derived.items);
    free(signals->derived.items);
    free(signals->sources);
    free(signals->values);
    free(signals->tags);
    free(signals);
}

static inline void set_tag(Signals *signals, size_t index, double value, Freshness freshness) {
    Tag *tag = &signals->tags[index];
    tag->latest = freshness;
    signals->values[index] = freshness.quality == QUALITY_GOOD ? value : NAN;
    if (tag->trace)
        trace_add(tag->trace, freshness.time, signals->values[index], freshness.expires, freshness.period);
}

/* What is made from several tags is as new as the newest, as lasting as the first to expire, and bad if any is. */
static Freshness combined(const Signals *signals, Freshness so_far, const size_t *tags, size_t count, Time now) {
    for (size_t i = 0; i < count; i++) {
        const Freshness *source = &signals->tags[tags[i]].latest;
        so_far.time = MAX(so_far.time, source->time);
        so_far.expires = MIN(so_far.expires, source->expires);
        so_far.period = MAX(so_far.period, source->period);
        if (so_far.quality == QUALITY_GOOD)
            so_far.quality = signals_reading(signals, tags[i], now).quality;
    }
    return so_far;
}

static Freshness freshness_of(const Signals *signals, const size_t *tags, size_t count, Time now) {
    return combined(signals, (Freshness){NO_TIME, NEVER, 0, QUALITY_GOOD}, tags, count, now);
}

static Quality derived_quality(Signals *signals, const Derived *derived, double value) {
    const TagConfig *tag = &signals->config->tags.items[derived->tag];
    if (derived->when && expression_evaluate(derived->when, signals->values) == 0)
        return QUALITY_MISSING;
    if (!isfinite(value))
        return derived->expression ? QUALITY_INVALID : QUALITY_MISSING;
    return value < tag->valid.low || value > tag->valid.high ? QUALITY_OUT_OF_RANGE : QUALITY_GOOD;
}

static void derive(Signals *signals, Derived *derived, Time now) {
    const TagConfig *tag = &signals->config->tags.items[derived->tag];
    const Freshness own = derived->expression ? freshness_of(signals, tag->derivation->expression.tags.items,
                                                             tag->derivation->expression.tags.count, now)
                                              : freshness_of(signals, &tag->derivation->rate.counter, 1, now);
    Freshness freshness =
        combined(signals, own, tag->derivation->when.tags.items, tag->derivation->when.tags.count, now);
    if ((derived->expression ? freshness.time : own.time) != now)
        return;
    double value = NAN;
    if (own.quality == QUALITY_GOOD)
        value = derived->expression ? expression_evaluate(derived->expression, signals->values)
                                    : counter_rate_update(&derived->rate, &tag->derivation->rate, now,
                                                          signals->values[tag->derivation->rate.counter], own.expires);
    const bool from_good = freshness.quality == QUALITY_GOOD;
    if (from_good)
        freshness.quality = derived_quality(signals, derived, value);
    set_tag(signals, derived->tag, value, freshness);
    if (from_good)
        PUSH(signals->newly_derived,
             (Sample){signals->values[derived->tag], (uint32_t)derived->tag, (uint8_t)freshness.quality});
}

static void follow_inputs(Signals *signals, const WatchedLine *watched, Time now) {
    const LineInputs *inputs = &signals->line_inputs[watched->index];
    for (size_t i = 0; i < inputs->count; i++) {
        const size_t tag = inputs->items[i].tag;
        const Freshness *latest = &signals->tags[tag].latest;
        if (latest->time == now || (watched->switched == now && latest->expires > now))
            trace_add(&inputs->items[i].trace, now, watched->stopped ? NAN : signals->values[tag], latest->expires,
                      latest->period);
    }
}

static void follow_line(Signals *signals, WatchedLine *watched, Time now) {
    const LineConfig *line = &signals->config->lines.items[watched->index];
    LineTraces *traces = &signals->lines[watched->index];
    const Freshness run = freshness_of(signals, line->running.tags.items, line->running.tags.count, now);
    double running = 1;
    if (watched->running)
        running = run.quality == QUALITY_GOOD ? expression_evaluate(watched->running, signals->values) : NAN;
    if (run.time == now) {
        trace_add(&traces->running, now, isnan(running) ? NAN : (double)(running != 0), run.expires, run.period);
        signals->running[watched->index] = !isnan(running) && running != 0;
        watched->switched = watched->stopped != (running == 0) ? now : watched->switched;
        watched->stopped = running == 0;
    }
    follow_inputs(signals, watched, now);
    if (line->speed == NONE)
        return;
    const Freshness *speed = &signals->tags[line->speed].latest;
    const double metres_per_second = signals_reading(signals, line->speed, now).value * line->to_m_per_s;
    if (speed->time == now || run.time == now)
        trace_add(&traces->speed, now, running == 0 || metres_per_second < 0 ? 0 : metres_per_second, speed->expires,
                  speed->period);
}

static const char *text_of(const Signals *signals, double code) {
    for (size_t i = signals->texts.count; i-- > 0;)
        if (signals->texts.items[i].code == code)
            return signals->texts.items[i].text;
    return NULL;
}

static void remember_text(Signals *signals, double code, const char *text) {
    if (isnan(code) || text_of(signals, code))
        return;
    if (signals->texts.count == REMEMBERED_TEXTS + signals->config->tags.count) {
        free(signals->texts.items[0].text);
        memmove(signals->texts.items, signals->texts.items + 1, --signals->texts.count * sizeof(CodeText));
    }
    PUSH(signals->texts, (CodeText){code, text_copy(text)});
}

/* A record made under an older config may have been polled more slowly: two equal gaps show it. */
static Duration polling_period(Tag *tag, Time time) {
    const Duration gap = time - tag->latest.time, before = tag->gap;
    tag->gap = gap;
    return gap > 2 * tag->configured && gap < DAY && llabs(gap - before) < gap / 8 ? gap : tag->configured;
}

/* A true value may be the same number as a code, but it gets there by degrees, or `valid` allows for it. */
static bool leaps_to_fault_code(const Signals *signals, const Sample *sample) {
    const double largest_step = 0.25, plausible = 1000;
    const Tag *tag = &signals->tags[sample->tag];
    const double size = fabs(sample->value);
    if (fabs(sample->value - tag->believed) <= largest_step * size || !tag->measures ||
        (isnan(tag->believed) && size < plausible))
        return false;
    const TagConfig *config = &signals->config->tags.items[sample->tag];
    if (isfinite(config->valid.high - config->valid.low))
        return false;
    const double raw = (sample->value - config->offset) / config->scale;
    return is_fault_code(sample->value) ||
           (fabs(raw - round(raw)) < 1e-3 && fabs(raw) > INT16_MAX - 1 && is_fault_code(round(raw)));
}

static Quality judge_sample(Signals *signals, const Sample *sample, const bool *frozen) {
    if (sample->quality != QUALITY_GOOD)
        return (Quality)sample->quality;
    if (leaps_to_fault_code(signals, sample))
        return QUALITY_INVALID;
    signals->tags[sample->tag].believed = sample->value;
    return frozen && frozen[sample->tag] ? QUALITY_FROZEN : QUALITY_GOOD;
}

SampleBatch signals_add(Signals *signals, const SampleBatch *batch, const bool *frozen) {
    for (size_t i = 0; i < batch->count; i++) {
        const Sample *sample = &batch->samples[i];
        Tag *tag = &signals->tags[sample->tag];
        const Duration period = batch->spacing ? batch->spacing : polling_period(tag, batch->time);
        const Quality quality = judge_sample(signals, sample, frozen);
        set_tag(signals, sample->tag, sample->value,
                (Freshness){batch->time, batch->time + CURRENT_PERIODS * period + tag->slack, period, quality});
    }
    for (size_t i = 0; batch->texts && i < batch->count; i++)
        if (batch->texts[i])
            remember_text(signals, batch->samples[i].value, batch->texts[i]);
    signals->newly_derived.count = 0;
    for (size_t i = 0; i < signals->derived.count; i++)
        derive(signals, &signals->derived.items[i], batch->time);
    for (size_t i = 0; i < signals->watched_lines.count; i++)
        follow_line(signals, &signals->watched_lines.items[i], batch->time);
    return (SampleBatch){batch->time, batch->spacing, signals->newly_derived.items, signals->newly_derived.count, NULL};
}

Reading signals_reading(const Signals *signals, size_t tag, Time now) {
    const Freshness *latest = &signals->tags[tag].latest;
    if (latest->quality == QUALITY_GOOD && now >= latest->expires)
        return (Reading){NAN, QUALITY_STALE, latest->time, NULL};
    const double value = signals->values[tag];
    const bool is_text = signals->config->tags.items[tag].type == TYPE_TEXT;
    return (Reading){value, latest->quality, latest->time, is_text ? text_of(signals, value) : NULL};
}

const bool *signals_sources(const Signals *signals) {
    return signals->sources;
}

const Trace *signals_trace(const Signals *signals, size_t tag) {
    return signals->tags[tag].trace;
}

const Trace *signals_input(const Signals *signals, size_t line, size_t tag) {
    return can_stop(signals, line) ? find_line_input(signals, line, tag) : signals->tags[tag].trace;
}

uint32_t *signals_cursors(const Signals *signals, size_t monitor) {
    return signals->cursors[monitor];
}

const LineTraces *signals_line(const Signals *signals, size_t line) {
    return &signals->lines[line];
}

const bool *signals_running(const Signals *signals) {
    return signals->running;
}

static const char *configured_product(const LineConfig *line, double code) {
    for (size_t i = 0; i < line->products.count; i++) {
        const ProductConfig *product = &line->products.items[i];
        for (size_t k = 0; k < product->codes.count; k++)
            if (product->codes.items[k] == code)
                return product->name;
    }
    return NULL;
}

void signals_product_name(const Signals *signals, const LineConfig *line, double code, char *name, size_t size) {
    const char *known = configured_product(line, code);
    if (!known)
        known = text_of(signals, code);
    name[0] = '\0';
    strncat(name, known ? known : number_text(code).text, size - 1);
}
