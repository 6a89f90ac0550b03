#include "daemon/store/explanation.h"

#include <math.h>

#include "daemon/engine/engine.h"
#include "daemon/engine/predictions.h"
#include "daemon/store/definitions/definitions.h"
#include "daemon/store/estimates.h"
#include "daemon/store/rounds.h"
#include "daemon/store/samples.h"

/* Old estimates are thinned to one a minute. */
#define STORED_WITHIN MINUTE

static Status frame_at(Store *store, const Config *config, size_t monitor, const Lags *lags, Time time,
                       FrameJob **filled, Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    AUTO(FrameJob) job = frame_job_create(monitor, lags, 1);
    job->times[0] = time;
    frame_job_fill(job, config, &archive);
    if (job->status != OK)
        return fail(error, "%s", job->error.message);
    *filled = TAKE(job);
    return OK;
}

static json_t *inputs_to_json(const Config *config, const MonitorConfig *monitor, const Frame *frame) {
    json_t *inputs = json_object();
    for (size_t i = 0; i < monitor->inputs.count; i++) {
        const InputConfig *input = &monitor->inputs.items[i];
        json_object_set_new(inputs, input->name,
                            json_pack("{so ss?}", "value", json_from_number(frame->features[i]), "units",
                                      input->tag == NONE ? "s" : config->tags.items[input->tag].units));
    }
    return inputs;
}

static Status add_sources(Store *store, const Config *config, size_t index, const Estimate *said, json_t *explanation,
                          Error *error) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    AUTO_STANDING standing = {0};
    TRY(store_monitor_standing(store, monitor->name, &standing, error));
    AUTO(ModelSet) set = NULL;
    StoredRound round = {0};
    if (said->model)
        TRY(store_round_of_model(store, monitor->name, said->model, &round, error));
    if (round.id) {
        TRY(store_round_set(store, round.id, &set, error));
        json_object_set_new(explanation, "models",
                            json_pack("{so ss sI}", "since", json_from_time(round.round.time), "verdict",
                                      verdict_name(round.round.verdict), "rows", (json_int_t)round.round.rows));
    }
    if (set && (standing.withheld || !text_equal(set->definition, standing.definition))) {
        json_object_set_new(explanation, "note", json_string("the monitor's inputs have been redefined since"));
        return OK;
    }
    const Lags lags = set ? set->lags : (Lags){0};
    AUTO(FrameJob) job = NULL;
    TRY(frame_at(store, config, index, &lags, said->time, &job, error));
    json_object_set_new(explanation, "inputs", inputs_to_json(config, monitor, job->frames));
    if (set && !isnan(said->value))
        json_object_update_new(explanation, explain_frame(monitor, set, job->frames));
    return OK;
}

Status store_explain(Store *store, const Config *config, size_t monitor, Time time, Estimate *said, json_t *explanation,
                     Error *error) {
    const MonitorConfig *own = &config->monitors.items[monitor];
    TRY(store_estimate_at(store, own->name, time, own->period + STORED_WITHIN, said, error));
    if (said->time == NO_TIME)
        return OK;
    json_object_update_new(explanation, estimate_to_json(said));
    return add_sources(store, config, monitor, said, explanation, error);
}
