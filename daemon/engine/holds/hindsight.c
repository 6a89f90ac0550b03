#include "daemon/engine/holds/hindsight.h"

#include <math.h>

#include "models/detectors/risk.h"

/* In deviations of a lab test. One result moves the models by less, and one that is further off than this is judged
 * as a fault in any case. */
static const double NEAR = 3;

static bool is_near_a_limit(const SliceEstimate *said) {
    const double value = said->value + said->shift, room = fmin(value - said->limits.low, said->limits.high - value);
    return !isnan(said->last) && isfinite(room) && !(room > NEAR * said->deviation);
}

bool hindsight_fetch(const Production *production, size_t property) {
    const Monitor *monitor = production->properties.items[property];
    const size_t first = production_find(production, monitor->now - production->line->holds.ships_after);
    AUTO(FrameJob) job = frame_job_create(monitor->index, &monitor->lags, production->slices.count - first);
    job->purpose = PURPOSE_HINDSIGHT;
    job->count = 0;
    for (size_t i = first; i < production->slices.count; i++) {
        const Slice *slice = &production->slices.items[i];
        /* A slice that still grows has no last tick yet. */
        const bool whole = i + 1 < production->slices.count || slice->to - slice->from >= slice_length(production);
        if (whole && !slice->settled && is_near_a_limit(&slice->properties[property]))
            job->times[job->count++] = slice->last_tick;
    }
    if (!job->count)
        return false;
    monitor_fetch(monitor, TAKE(job));
    return true;
}

/* The first results of a product narrow its interval most. A deviation is dear, so one serves a whole run. */
static double narrowing_at(const Monitor *monitor, const Frame *frame, const SliceEstimate *said) {
    Estimate estimate = {0};
    monitor->policy->what_if(monitor->self, frame, &estimate);
    const double factor = interval_deviation(estimate.low, estimate.high) / said->deviation;
    return factor > 0 ? fmin(factor, 1) : 1;
}

bool hindsight_take(Production *production, size_t property, const FrameJob *job) {
    const Monitor *monitor = production->properties.items[property];
    if (!lags_equal(&job->lags, &monitor->lags))
        return false;
    const char *product = NULL;
    double narrowing = 1;
    for (size_t i = 0; i < job->count; i++) {
        Slice *slice = production_at(production, job->times[i]);
        if (!slice || slice->last_tick != job->times[i] || slice->settled)
            continue;
        SliceEstimate *said = &slice->properties[property];
        const double shift = monitor->policy->value_if(monitor->self, &job->frames[i]) - said->last;
        if (isnan(shift))
            continue;
        if (!text_equal(product, slice->product))
            narrowing = narrowing_at(monitor, &job->frames[i], said);
        product = slice->product;
        said->shift = shift;
        said->narrowing = narrowing;
        slice->unsaved = true;
    }
    return true;
}
