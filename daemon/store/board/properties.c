#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/engine/playback/playback.h"
#include "daemon/engine/predictions.h"
#include "daemon/store/board/parts.h"
#include "daemon/store/estimates.h"
#include "daemon/store/lab_json.h"
#include "daemon/store/past_model.h"
#include "daemon/store/samples.h"

/* How far a test may be from the board. */
#define TEST_REACH (90 * DAY)

/* As the service would at its first start. */
static Status train_on_the_record(const Board *board, Playback **playback, Error *error) {
    Time first, now;
    AUTO_RESULTS results = {0};
    TRY(store_sample_span(board->store, &first, &now, error));
    for (size_t i = 0; i < board->properties.count; i++) {
        const char *name = board->config->monitors.items[board->properties.items[i]].name;
        TRY(store_lab_list(board->store, board->config, (LabQuery){.monitor = name, .current = true}, &results, error));
    }
    lab_results_sort(&results);
    now = MAX(now, results.count ? results.items[results.count - 1].reported : now) + 1;
    TRY(playback_create(board->config, &(PlaybackOptions){.start = now, .archive = &board->archive}, playback, error));
    for (size_t i = 0; i < results.count; i++) {
        results.items[i].replaces = 0;
        playback_lab(*playback, results.items[i]);
    }
    playback_advance(*playback, now);
    return OK;
}

/* By today's models, and with all the lab's results. `trained` is made on first need. */
static Status recompute(const Board *board, size_t monitor, Playback **trained, Estimate *estimate, Error *error) {
    AUTO(ModelSet) set = NULL;
    AUTO(PastModel) model = NULL;
    TRY(store_current_models(board->store, board->config, monitor, &set, error));
    if (!set && !*trained)
        TRY(train_on_the_record(board, trained, error));
    if (!set)
        set = model_set_share(playback_models(*trained, monitor));
    if (set)
        TRY(past_model_create(board->store, board->config, monitor, set, NEVER, &model, error));
    if (!model) {
        strcpy(estimate->reason, "there are too few lab results to train on");
        return OK;
    }
    AUTO(FrameJob) job = frame_job_create(monitor, &model->set->lags, 1);
    job->times[0] = board->time;
    TRY(store_fill_frames(board->store, board->config, job, error));
    const Frame *frame = job->frames;
    *estimate->reason = '\0';
    if (frame->starting || frame->line == LINE_STOPPED || frame->line == LINE_UNKNOWN)
        strcpy(estimate->reason, frame->starting ? "the line had just started" : "the line was not seen to run");
    else if (predict_frame(model->predictor, frame, DEVIATION_EXACT, estimate).far_input != NONE)
        strcpy(estimate->reason, "an input is far outside what the models have seen");
    return OK;
}

/* The last test before the board and the first after it, and the same among those of its product. */
static json_t *nearest_tests(const Board *board, const MonitorConfig *monitor, const LabResults *results,
                             const Time *made) {
    size_t nearest[2][2] = {{NONE, NONE}, {NONE, NONE}};
    for (size_t i = 0; i < results->count; i++)
        for (size_t own = 0; own <= text_equal(results->items[i].product, board->product); own++) {
            size_t *best = &nearest[made[i] > board->time][own];
            *best = *best == NONE || llabs(made[i] - board->time) <= llabs(made[*best] - board->time) ? i : *best;
        }
    const size_t order[] = {nearest[0][1], nearest[0][0], nearest[1][0], nearest[1][1]};
    json_t *tests = json_array();
    for (size_t k = 0; k < COUNT_OF(order); k++) {
        if (order[k] == NONE || (k && order[k] == order[k - 1]))
            continue;
        const LabResult *result = &results->items[order[k]];
        json_t *test = lab_entry_to_json(result, monitor->name);
        const Range limits = config_limits(monitor, result->product);
        const bool judged = !isnan(result->value) && range_is_bounded(limits);
        json_object_set_new(test, "passes", judged ? json_boolean(lab_passes(result->value, limits)) : json_null());
        json_object_set_new(test, "after_s", json_real(duration_seconds(made[order[k]] - board->time)));
        json_array_append_new(tests, test);
    }
    return tests;
}

static Status add_tests(const Board *board, size_t index, json_t *property, Error *error) {
    const MonitorConfig *monitor = &board->config->monitors.items[index];
    const LabQuery query = {
        .monitor = monitor->name, .from = board->time - TEST_REACH, .to = board->time + TEST_REACH, .current = true};
    AUTO_RESULTS results = {0};
    TRY(store_lab_list(board->store, board->config, query, &results, error));
    if (results.count)
        TRY(lab_fill_products(board->config, &board->archive, results.items, results.count, error));
    AUTO_FREE Time *made = NEW(Time, results.count);
    for (size_t i = 0; i < results.count; i++) {
        made[i] = results.items[i].sampled;
        /* Further off, the way from the last station to the saw no longer matters. */
        if (llabs(made[i] - board->time) < 12 * HOUR)
            TRY(trace_samples(board->config, index, &board->archive, &made[i], 1, error));
        made[i] = made[i] == NO_TIME ? results.items[i].sampled : made[i];
    }
    json_object_set_new(property, "tests", nearest_tests(board, monitor, &results, made));
    return OK;
}

static Status add_property(const Board *board, size_t index, Playback **trained, json_t *properties, Error *error) {
    const MonitorConfig *monitor = &board->config->monitors.items[index];
    const Range limits = config_limits(monitor, board->product);
    Estimate said;
    TRY(store_estimate_in_force(board->store, monitor, board->time, &said, error));
    const bool given = !isnan(said.value);
    if (!given) {
        said = (Estimate){.value = NAN, .low = NAN, .high = NAN};
        TRY(recompute(board, index, trained, &said, error));
    }
    json_t *property =
        json_pack("{ss ss? s{so so} so so so sb so so}", "monitor", monitor->name, "units", monitor->units, "limits",
                  "low", json_from_number(limits.low), "high", json_from_number(limits.high), "estimate",
                  json_from_number(said.value), "low", json_from_number(said.low), "high", json_from_number(said.high),
                  "recomputed", !given && !isnan(said.value), "model",
                  said.model ? json_integer(said.model) : json_null(), "reason", json_from_filled_text(said.reason));
    json_array_append_new(properties, property);
    return add_tests(board, index, property, error);
}

Status board_add_properties(const Board *board, json_t *json, Error *error) {
    AUTO(Playback) trained = NULL;
    json_t *properties = json_array();
    json_object_set_new(json, "properties", properties);
    for (size_t i = 0; i < board->properties.count; i++)
        TRY(add_property(board, board->properties.items[i], &trained, properties, error));
    return OK;
}
