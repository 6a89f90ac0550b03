#include "daemon/engine/watch/lab.h"

#include <math.h>

#include "daemon/engine/watch/limit.h"
#include "daemon/engine/watch/novelty.h"
#include "daemon/engine/watch/products.h"
#include "daemon/engine/watch/results.h"

struct LabWatch {
    Monitor *monitor;
    LimitWatch limit;
    NoveltyWatch novelty;
    ProductWatch *products;
    ResultWatch *results;
    Experience *experience;
    Attribution *attribution;
    double *weighty; /* a frame's inputs, with NaN for those that have no weight */
};

LabWatch *lab_watch_create(Monitor *monitor, const json_t *saved) {
    LabWatch *watch = NEW(LabWatch, 1);
    watch->monitor = monitor;
    watch->weighty = NEW(double, monitor->config->inputs.count);
    watch->limit = limit_watch_start(monitor, json_object_get(saved, "limit"));
    watch->novelty = novelty_watch_start(monitor, json_object_get(saved, "novelty"));
    watch->products = product_watch_create(monitor, json_object_get(saved, "products"));
    watch->limit.shift = product_watch_shift(watch->products);
    watch->results = result_watch_create(monitor, json_object_get(saved, "results"));
    return watch;
}

void lab_watch_destroy(LabWatch *watch) {
    if (!watch)
        return;
    limit_watch_release(&watch->limit);
    product_watch_destroy(watch->products);
    result_watch_destroy(watch->results);
    experience_destroy(watch->experience);
    attribution_destroy(watch->attribution);
    free(watch->weighty);
    free(watch);
}

json_t *lab_watch_save(const LabWatch *watch) {
    return json_pack("{so so so so}", "limit", limit_watch_save(&watch->limit), "novelty",
                     novelty_watch_save(&watch->novelty), "products", product_watch_save(watch->products), "results",
                     result_watch_save(watch->results));
}

static bool is_a_range_out(const Experience *experience, const double *inputs) {
    const NovelColumn novel = experience_novel_column(experience, inputs);
    const double value = inputs[novel.column], range = novel.high - novel.low;
    return value < novel.low - range || value > novel.high + range;
}

/* An input that the models have found to have no weight makes no condition new. But they know that only of the range
 * that they saw, so a wild reading still counts. */
static NoveltySight look_at(const LabWatch *watch, const Frame *frame) {
    NoveltySight sight = {.experience = watch->experience,
                          .row = frame->features,
                          .familiarity = experience_judge(watch->experience, frame->features)};
    if (sight.familiarity < NOVEL)
        return sight;
    for (size_t i = 0; i < watch->monitor->config->inputs.count; i++)
        watch->weighty[i] = attribution_ignores(watch->attribution, frame, i) ? (double)NAN : frame->features[i];
    const Familiarity weighty = experience_judge(watch->experience, watch->weighty);
    sight.suspects = watch->weighty;
    sight.nameless = weighty < NOVEL && sight.familiarity == WILDLY_NOVEL;
    sight.familiarity = sight.nameless ? NOVEL : weighty;
    sight.urgent = weighty >= NOVEL && is_a_range_out(watch->experience, watch->weighty);
    return sight;
}

void lab_watch_tick(LabWatch *watch, const Frame *frame, const Estimate *estimate) {
    const bool judged = frame->line == LINE_RUNNING && !isnan(estimate->value);
    limit_watch_tick(&watch->limit, watch->monitor, frame, estimate);
    product_watch_tick(watch->products, watch->attribution, frame, estimate);
    result_watch_tick(watch->results, frame->line == LINE_RUNNING && estimate->state != STATE_NO_DATA);
    const NoveltySight sight = judged && watch->experience ? look_at(watch, frame) : (NoveltySight){0};
    novelty_watch_tick(&watch->novelty, watch->monitor, estimate, judged && watch->experience ? &sight : NULL);
}

void lab_watch_results(LabWatch *watch, const WatchedResult *results, size_t count) {
    product_watch_models_changed(watch->products);
    result_watch_judge(watch->results, results, count);
}

bool lab_watch_disagrees(const LabWatch *watch) {
    return result_watch_disagrees(watch->results);
}

static double value_of(const void *context, const Frame *frame) {
    const Monitor *monitor = context;
    return monitor->policy->value_if(monitor->self, frame);
}

void lab_watch_experience(LabWatch *watch, Experience *experience) {
    experience_destroy(watch->experience);
    watch->experience = experience;
    product_watch_models_changed(watch->products);
    const Monitor *monitor = watch->monitor;
    attribution_destroy(watch->attribution);
    watch->limit.attribution = watch->attribution =
        attribution_create(monitor->site, monitor->config, monitor->models, value_of, monitor);
}

json_t *lab_watch_causes(const LabWatch *watch, const Frame *frame) {
    AUTO(json_t) causes = attribution_causes(watch->attribution, frame, NULL);
    attribution_add_lasting(watch->attribution, frame, watch->limit.shift, causes);
    json_t *ranked = json_array();
    for (size_t i = 0; i < json_array_size(causes); i++) {
        size_t place = i;
        while (place && cause_rank(json_array_get(ranked, place - 1)) < cause_rank(json_array_get(causes, i)))
            place--;
        json_array_insert(ranked, place, json_array_get(causes, i));
    }
    for (size_t i = 0; i < json_array_size(ranked); i++)
        json_object_del(json_array_get(ranked, i), "lasting");
    return ranked;
}

size_t lab_watch_unfamiliar(const LabWatch *watch, const Frame *frame) {
    const NoveltySight sight = watch->experience ? look_at(watch, frame) : (NoveltySight){0};
    return sight.familiarity < NOVEL || sight.nameless
               ? NONE
               : experience_novel_column(watch->experience, sight.suspects).column;
}
