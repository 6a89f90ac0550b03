/* The links' cycles are taken as simultaneous, at a nominal time. A rate needs the true times of its counter's
 * readings, so it is worked out apart and then passed on like a polled value. */
#include "daemon/cli/probe_derived.h"

#include <math.h>

#include "base/wall_clock.h"
#include "config/expression.h"
#include "daemon/engine/signals/counter_rate.h"
#include "daemon/engine/signals/signals.h"

struct ProbeDerived {
    const Config *config;
    const bool *chosen;
    Config without_rates;
    Signals *signals;
    Time now;
    Time *read_at; /* these three have an item for each tag */
    double *values;
    CounterRate **rates;
};

ProbeDerived *probe_derived_create(const Config *config, const bool *chosen) {
    const size_t count = config->tags.count;
    ProbeDerived *derived = NEW(ProbeDerived, 1);
    *derived = (ProbeDerived){.config = config,
                              .chosen = chosen,
                              .without_rates = *config,
                              .read_at = NEW(Time, count),
                              .values = NEW(double, count),
                              .rates = NEW(CounterRate *, count)};
    TagConfig *tags = derived->without_rates.tags.items = COPY(config->tags.items, count);
    for (size_t i = 0; i < count; i++)
        if (tags[i].source == SOURCE_RATE) {
            tags[i].source = SOURCE_FILE;
            derived->rates[i] = NEW(CounterRate, 1);
        }
    derived->signals = signals_create(&derived->without_rates, NONE);
    return derived;
}

void probe_derived_destroy(ProbeDerived *derived) {
    if (!derived)
        return;
    signals_destroy(derived->signals);
    for (size_t i = 0; i < derived->config->tags.count; i++) {
        if (derived->rates[i])
            free(derived->rates[i]->rise.points.items);
        free(derived->rates[i]);
    }
    free(derived->without_rates.tags.items);
    free(derived->rates);
    free(derived->values);
    free(derived->read_at);
    free(derived);
}

static Reading reading_of(const ProbeDerived *derived, size_t tag) {
    return signals_reading(derived->signals, tag, derived->now);
}

static void add_samples(ProbeDerived *derived, const Sample *samples, size_t count) {
    signals_add(derived->signals, &(SampleBatch){.time = derived->now, .samples = samples, .count = count}, NULL);
}

static void add_polled(ProbeDerived *derived, const json_t *tags) {
    const Config *config = derived->config;
    AUTO_FREE Sample *samples = NEW(Sample, config->tags.count);
    size_t count = 0;
    for (size_t i = 0; i < config->tags.count; i++) {
        const json_t *polled = json_object_get(tags, config->tags.items[i].name);
        if (!polled)
            continue;
        derived->read_at[i] = json_get_time(polled, "time");
        samples[count++] = (Sample){json_get_number(polled, "value"), (uint32_t)i,
                                    (uint8_t)quality_named(json_get_text(polled, "quality"))};
    }
    add_samples(derived, samples, count);
}

/* The quality of the first tag that the tag is derived from and that is not good. */
static Quality source_quality(const ProbeDerived *derived, const TagConfig *tag) {
    size_t counter = tag->derivation->rate.counter;
    const IndexList counters = {.items = &counter, .count = tag->source == SOURCE_RATE};
    const IndexList *sources[] = {&counters, &tag->derivation->expression.tags, &tag->derivation->when.tags};
    for (size_t list = 0; list < COUNT_OF(sources); list++)
        for (size_t i = 0; i < sources[list]->count; i++)
            if (reading_of(derived, sources[list]->items[i]).quality != QUALITY_GOOD)
                return reading_of(derived, sources[list]->items[i]).quality;
    return QUALITY_GOOD;
}

static bool when_is_false(const ProbeDerived *derived, const TagConfig *tag) {
    AUTO(Expression) when = tag->derivation->when.text ? expression_create(&tag->derivation->when) : NULL;
    return when && expression_evaluate(when, derived->values) == 0;
}

static void add_rate(ProbeDerived *derived, size_t index) {
    const TagConfig *tag = &derived->config->tags.items[index];
    const RateConfig *rate = &tag->derivation->rate;
    const Time time = derived->read_at[index] = derived->read_at[rate->counter];
    const double count = derived->values[rate->counter];
    const double value =
        isnan(count) ? NAN : counter_rate_update(derived->rates[index], rate, time, count, time + 3 * tag->period);
    Quality quality = source_quality(derived, tag);
    if (quality == QUALITY_GOOD && (isnan(value) || when_is_false(derived, tag)))
        quality = QUALITY_MISSING;
    else if (quality == QUALITY_GOOD && (value < tag->valid.low || value > tag->valid.high))
        quality = QUALITY_OUT_OF_RANGE;
    add_samples(derived, &(Sample){value, (uint32_t)index, (uint8_t)quality}, 1);
}

static json_t *explain(const ProbeDerived *derived, const TagConfig *tag, Quality quality) {
    if (quality == QUALITY_GOOD)
        return json_null();
    if (source_quality(derived, tag) != QUALITY_GOOD)
        return json_string("a tag that it is derived from has no good value");
    if (quality != QUALITY_MISSING)
        return json_string(quality == QUALITY_OUT_OF_RANGE
                               ? "the result is outside the valid range"
                               : "the result is not a finite number, as after a division by zero");
    if (when_is_false(derived, tag))
        return json_string("its when is false");
    const Duration needed = tag->derivation->rate.over / 3;
    return json_sprintf("a rate needs its counter's readings for a third of its over: try --count %jd",
                        (intmax_t)(needed / MAX(tag->period, 1) + 3));
}

void probe_derived_add(ProbeDerived *derived, json_t *tags) {
    const Config *config = derived->config;
    derived->now += SECOND;
    add_polled(derived, tags);
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (!derived->chosen[i])
            continue;
        if (tag->source == SOURCE_RATE)
            add_rate(derived, i);
        const IndexList *sources = &tag->derivation->expression.tags;
        for (size_t k = 0; k < sources->count; k++)
            derived->read_at[i] = MAX(derived->read_at[i], derived->read_at[sources->items[k]]);
        const Reading reading = reading_of(derived, i);
        derived->values[i] = reading.value;
        if (!tag_is_derived(tag))
            continue;
        const bool is_rate = tag->source == SOURCE_RATE;
        const char *source =
            is_rate ? config->tags.items[tag->derivation->rate.counter].name : tag->derivation->expression.text;
        json_object_set_new(tags, tag->name,
                            json_pack("{so ss so so so so}", "value", json_from_number(reading.value), "quality",
                                      quality_name(reading.quality), "time",
                                      json_from_time(time_floor(wall_clock_now(), MILLISECOND)), "units",
                                      json_from_text(tag->units), is_rate ? "rate_of" : "expr", json_from_text(source),
                                      "reason", explain(derived, tag, reading.quality)));
    }
}
