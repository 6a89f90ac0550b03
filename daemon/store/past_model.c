#include "daemon/store/past_model.h"

#include "daemon/engine/lab/sample_product.h"
#include "daemon/engine/predictions.h"
#include "daemon/store/definitions/definitions.h"
#include "daemon/store/lab.h"
#include "daemon/store/log.h"
#include "daemon/store/notes.h"
#include "daemon/store/rounds.h"
#include "daemon/store/samples.h"

/* The service too observes no more than this many results between two trainings. */
enum { MOST_OBSERVED = 400 };

Status store_fill_frames(Store *store, const Config *config, FrameJob *job, Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    frame_job_fill(job, config, &archive);
    return job->status == OK ? OK : fail(error, "%s", job->error.message);
}

Status store_current_models(Store *store, const Config *config, size_t monitor, ModelSet **set, Error *error) {
    const char *name = config->monitors.items[monitor].name;
    AUTO_STANDING standing = {0};
    AUTO(ModelSet) stored = NULL;
    StoredRound round;
    TRY(store_monitor_standing(store, name, &standing, error));
    TRY(store_round_in_use(store, name, NEVER, &round, error));
    TRY(store_round_set(store, round.id, &stored, error));
    *set = stored && !standing.withheld && text_equal(stored->definition, standing.definition) ? TAKE(stored) : NULL;
    return OK;
}

bool past_model_admits(const PastModel *model, const Frame *frame) {
    exclusions_blank(model->exclusions, model->monitor, frame->time, lags_reach(&model->set->lags), frame->features,
                     layout_width(&model->set->rows->layout));
    return frame_is_usable(frame->time, frame->line, frame->features, model->set->rows->layout.inputs);
}

static Status join_frames(const PastModel *model, const LabResult *results, size_t count, TrainingRows **rows,
                          Error *error) {
    const TrainingRows *trained = model->set->rows;
    AUTO(FrameJob) job = frame_job_create(model->monitor, &model->set->lags, count);
    job->at_sampling = true;
    for (size_t i = 0; i < count; i++)
        job->times[i] = results[i].sampled;
    if (count)
        TRY(store_fill_frames(model->store, model->config, job, error));
    *rows = training_rows_create(&trained->layout, (const char *const *)trained->names, count);
    for (size_t i = 0; i < count; i++) {
        const Frame *frame = &job->frames[i];
        Observation observation = result_observation(results[i].id, &results[i]);
        observation.time = frame->time;
        observation_set_product(&observation, model->config, model->monitor,
                                result_product(model->config, model->monitor, results[i].product, frame->product));
        if (past_model_admits(model, frame))
            training_rows_add(*rows, frame->features, layout_width(&trained->layout), &observation);
    }
    return OK;
}

/* The last `most` of those that the query selects and that were reported after `after`, up to `until`. */
static Status load_results(const PastModel *model, LabQuery query, Time after, Time until, size_t most,
                           TrainingRows **rows, Error *error) {
    query.monitor = model->config->monitors.items[model->monitor].name;
    query.current = true;
    AUTO_RESULTS results = {0};
    TRY(store_lab_list(model->store, model->config, query, &results, error));
    size_t kept = 0;
    for (size_t i = 0; i < results.count; i++)
        if (results.items[i].standing == LAB_ACCEPTED && results.items[i].reported > after &&
            results.items[i].reported <= until)
            results.items[kept++] = results.items[i];
    const size_t count = MIN(kept, most);
    return join_frames(model, count ? results.items + kept - count : NULL, count, rows, error);
}

Status past_model_results(const PastModel *model, Time from, Time to, TrainingRows **rows, Error *error) {
    return load_results(model, (LabQuery){.from = from, .to = to}, NO_TIME, NEVER, SIZE_MAX, rows, error);
}

static Status observe_new_results(const PastModel *model, Time known_at, Error *error) {
    Time trained_to = NO_TIME;
    for (size_t row = 0; row < model->set->rows->count; row++)
        trained_to = MAX(trained_to, model->set->rows->observations[row].reported);
    AUTO(TrainingRows) rows = NULL;
    TRY(load_results(model, (LabQuery){0}, trained_to, known_at, MOST_OBSERVED, &rows, error));
    for (size_t row = 0; row < rows->count; row++)
        predictor_observe(model->predictor, row_features(rows, row), &rows->observations[row]);
    return OK;
}

static Status start_predictor(PastModel *model, Time known_at, Error *error) {
    Changes noted;
    TRY(store_changes(model->store, known_at, &noted, error));
    TrainingRows rows = training_rows_slice(model->set->rows, 0, model->set->rows->count);
    rows.changes = changes_since_rows(&noted, &rows);
    model->predictor = predictor_create(model->set->ensemble, &rows);
    expect_products(model->predictor, &model->config->monitors.items[model->monitor]);
    return OK;
}

Status past_model_create(Store *store, const Config *config, size_t monitor, const ModelSet *set, Time known_at,
                         PastModel **model, Error *error) {
    const MonitorConfig *own = &config->monitors.items[monitor];
    AUTO(PastModel) made = NEW(PastModel, 1);
    *made = (PastModel){.store = store, .config = config, .monitor = monitor, .set = model_set_for_monitor(set, own)};
    if (!made->set) {
        *model = NULL;
        return OK;
    }
    AUTO(json_t) state = NULL;
    TRY(store_saved_state(store, "", &state, error));
    made->exclusions = exclusions_create(config, json_object_get(state, "exclusions"));
    TRY(start_predictor(made, known_at, error));
    made->attribution = attribution_create(config, own, set, frame_value, made->predictor);
    if (own->kind == MONITOR_LAB)
        TRY(observe_new_results(made, known_at, error));
    *model = TAKE(made);
    return OK;
}

void past_model_destroy(PastModel *model) {
    if (!model)
        return;
    exclusions_destroy(model->exclusions);
    attribution_destroy(model->attribution);
    predictor_destroy(model->predictor);
    model_set_release(model->set);
    free(model);
}
