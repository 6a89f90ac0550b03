#include "daemon/store/explanation.h"

#include <math.h>

#include "daemon/engine/engine.h"
#include "daemon/engine/predictions.h"
#include "daemon/store/definitions/definitions.h"
#include "daemon/store/estimates.h"
#include "daemon/store/past_model.h"
#include "daemon/store/rounds.h"

static json_t *inputs_to_json(const Config *config, const MonitorConfig *monitor, const Frame *frame) {
    json_t *inputs = json_object();
    for (size_t i = 0; i < monitor->inputs.count; i++) {
        const InputConfig *input = &monitor->inputs.items[i];
        json_object_set_new(
            inputs, input->name,
            json_pack("{so ss?}", "value", json_from_number(frame->features[i]), "units", input_units(config, input)));
    }
    return inputs;
}

static Status add_details(Store *store, const Config *config, size_t index, const ModelSet *set, Time known_at,
                          const Frame *frame, json_t *explanation, Error *error) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    AUTO(PastModel) model = NULL;
    if (frame->time != NO_TIME)
        TRY(past_model_create(store, config, index, set, known_at, &model, error));
    if (model && monitor->kind == MONITOR_LAB) {
        json_object_set_new(explanation, "influences", attribution_causes(model->attribution, frame, NULL));
        json_object_set_new(explanation, "members", frame_members(model->predictor, frame));
    } else {
        add_prediction_details(model ? model->predictor : NULL, monitor, frame, explanation);
    }
    return OK;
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
    AUTO(FrameJob) job = frame_job_create(index, &lags, 1);
    job->times[0] = said->time;
    TRY(store_fill_frames(store, config, job, error));
    json_object_set_new(explanation, "inputs", inputs_to_json(config, monitor, job->frames));
    return set && !isnan(said->value)
               ? add_details(store, config, index, set, said->time, job->frames, explanation, error)
               : OK;
}

Status store_explain(Store *store, const Config *config, size_t monitor, Time time, Estimate *said, json_t *explanation,
                     Error *error) {
    TRY(store_estimate_in_force(store, &config->monitors.items[monitor], time, said, error));
    if (said->time == NO_TIME)
        return OK;
    json_object_update_new(explanation, estimate_to_json(said));
    return add_sources(store, config, monitor, said, explanation, error);
}
