#include "daemon/cli/replay/feeder.h"

#include "daemon/cli/lab_import.h"

static void enter_result(Feeder *feeder, size_t place) {
    LabResult *result = &feeder->results->items[place];
    result->replaces = 0;
    /* The store has settled the corrections of those that it numbered. */
    if (result->sample_id[0] && !result->id) {
        AUTO_FREE char *key = text_format("%zu/%s", result->monitor, result->sample_id);
        if (!feeder->by_sample_id)
            feeder->by_sample_id = json_object();
        const int64_t earlier = json_get_integer(feeder->by_sample_id, key, -1);
        if (earlier >= 0 && lab_row_corrects(result, &feeder->results->items[earlier])) {
            result->replaces = feeder->results->items[earlier].id;
            feeder->results->items[earlier].standing = LAB_CORRECTED;
        }
        json_object_set_new_nocheck(feeder->by_sample_id, key, json_integer((json_int_t)place));
    }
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
    json_decref(TAKE(feeder->by_sample_id));
}
