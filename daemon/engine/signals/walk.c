#include "daemon/engine/signals/walk.h"

typedef struct {
    Signals *signals;
    Time from;
    WalkStep *step;
    void *context;
} Walk;

static void take_batch(void *context, const SampleBatch *batch) {
    const Walk *walk = context;
    const SampleBatch derived = signals_add(walk->signals, batch, NULL);
    if (batch->time >= walk->from)
        walk->step(walk->context, walk->signals, batch, &derived);
}

Status signals_walk(const Config *config, const Archive *archive, const bool *wanted, Time from, Time to,
                    WalkStep *step, void *context, Error *error) {
    AUTO(Signals) signals = signals_of_tags(config, wanted);
    const bool *sources = signals_sources(signals);
    Duration lead = HOUR;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (sources[i])
            lead = MAX(lead, 3 * tag->period + (tag->source == SOURCE_RATE ? 2 * tag->derivation->rate.over : 0));
    }
    Walk walk = {signals, from, step, context};
    return archive->read(archive->context, sources, from == NO_TIME ? from : from - lead, to, take_batch, &walk, error);
}
