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
};

LabWatch *lab_watch_create(Monitor *monitor, const json_t *saved) {
    LabWatch *watch = NEW(LabWatch, 1);
    watch->monitor = monitor;
    watch->limit = limit_watch_start(monitor, json_object_get(saved, "limit"));
    watch->novelty = novelty_watch_start(monitor, json_object_get(saved, "novelty"));
    watch->products = product_watch_create(monitor, json_object_get(saved, "products"));
    watch->results = result_watch_create(monitor, json_object_get(saved, "results"));
    return watch;
}

void lab_watch_destroy(LabWatch *watch) {
    if (!watch)
        return;
    product_watch_destroy(watch->products);
    result_watch_destroy(watch->results);
    experience_destroy(watch->experience);
    free(watch);
}

json_t *lab_watch_save(const LabWatch *watch) {
    return json_pack("{so so so so}", "limit", limit_watch_save(&watch->limit), "novelty",
                     novelty_watch_save(&watch->novelty), "products", product_watch_save(watch->products), "results",
                     result_watch_save(watch->results));
}

static bool is_a_range_out(const Experience *experience, const double *inputs) {
    const Stranger stranger = experience_stranger(experience, inputs);
    const double value = inputs[stranger.column], range = stranger.high - stranger.low;
    return value < stranger.low - range || value > stranger.high + range;
}

void lab_watch_tick(LabWatch *watch, const Frame *frame, const Estimate *estimate) {
    const bool judged = frame->line == LINE_RUNNING && !isnan(estimate->value);
    limit_watch_tick(&watch->limit, watch->monitor, frame, estimate);
    product_watch_tick(watch->products, frame, estimate);
    result_watch_tick(watch->results, frame->line == LINE_RUNNING && estimate->state != STATE_NO_DATA);
    NoveltySight sight = {.experience = watch->experience, .row = frame->features};
    if (judged && watch->experience)
        sight.familiarity = experience_judge(watch->experience, frame->features);
    sight.urgent = sight.familiarity >= NOVEL && is_a_range_out(watch->experience, frame->features);
    novelty_watch_tick(&watch->novelty, watch->monitor, estimate, judged && watch->experience ? &sight : NULL);
}

void lab_watch_results(LabWatch *watch, const WatchedResult *results, size_t count) {
    result_watch_judge(watch->results, results, count);
}

bool lab_watch_disagrees(const LabWatch *watch) {
    return result_watch_disagrees(watch->results);
}

void lab_watch_experience(LabWatch *watch, Experience *experience) {
    experience_destroy(watch->experience);
    watch->experience = experience;
}

size_t lab_watch_unfamiliar(const LabWatch *watch, const Frame *frame) {
    if (!watch->experience || experience_judge(watch->experience, frame->features) < NOVEL)
        return NONE;
    return experience_stranger(watch->experience, frame->features).column;
}
