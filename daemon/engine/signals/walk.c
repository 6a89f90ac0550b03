#include "daemon/engine/signals/walk.h"

#include "daemon/engine/signals/dependencies.h"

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
    AUTO_FREE bool *sources = COPY(wanted, config->tags.count);
    AUTO(Signals) signals = signals_create(config, NONE);
    mark_source_tags(config, sources);
    Duration lead = HOUR;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (sources[i])
            lead = MAX(lead, 3 * tag->period + (tag->source == SOURCE_RATE ? 2 * tag->derivation->rate.over : 0));
    }
    Walk walk = {signals, from, step, context};
    return archive->read(archive->context, sources, from == NO_TIME ? from : from - lead, to, take_batch, &walk, error);
}
