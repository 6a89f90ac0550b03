#include "daemon/cli/replay/feeder.h"

#include "daemon/engine/lab/sample_product.h"

static void enter_result(Feeder *feeder, size_t place) {
    LabResult *result = &feeder->results->items[place];
    Error told_by_the_engine;
    if (result->replaces)
        feeder->results->items[result->replaces - 1].standing = LAB_CORRECTED;
    if (feeder->questioning)
        lab_question_products(feeder->questioning, playback_archive(feeder->playback), result, 1, &told_by_the_engine);
    *result = playback_lab(feeder->playback, *result);
}

static void enter_results_before(Feeder *feeder, Time time) {
    while (feeder->next < feeder->results->count && feeder->results->items[feeder->next].reported < time)
        enter_result(feeder, feeder->next++);
}

void feeder_take(void *context, const SampleBatch *batch) {
    Feeder *feeder = context;
    playback_meet_row(feeder->playback, batch);
    enter_results_before(feeder, batch->time);
    playback_samples(feeder->playback, batch);
    feeder->last = batch->time;
}

void feeder_finish(Feeder *feeder) {
    enter_results_before(feeder, feeder->last + 1);
    playback_advance(feeder->playback, feeder->last);
    feeder->results->count = feeder->next;
}
