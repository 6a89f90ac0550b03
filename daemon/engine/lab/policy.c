/* The policy of a monitor whose target the lab measures. The result log joins results to frames, the live model keeps a
 * predictor up to date with them, and the rounds decide when to retrain. */
#include "daemon/engine/lab/companions.h"
#include "daemon/engine/lab/rounds.h"
#include "daemon/engine/predictions.h"
#include "daemon/engine/watch/lab.h"

typedef struct {
    Monitor *monitor;
    ResultLog *results;
    LiveModel model;
    LabRounds rounds;
    LabWatch *watch;
    size_t needed;
    bool frame_fits; /* the monitor's latest frame has its present lags */
} LabMonitor;

static bool models_fix_lags(const LabMonitor *lab) {
    return lab->model.set && lab->model.set->lags.count;
}

/* Lags belong to the process, not to how often one property is tested. So a property takes the step of an earlier one
 * that is tested at least as often, and both then read the same frames. */
static Duration wanted_step(const LabMonitor *lab) {
    const ResultLog *fullest = lab->results;
    for (const Monitor *twin = lab->monitor->twin; twin; twin = twin->twin) {
        const ResultLog *results = ((const LabMonitor *)twin->self)->results;
        if (results->lags.step && results->entries.count >= fullest->entries.count)
            fullest = results;
    }
    return fullest == lab->results ? result_log_step(fullest) : fullest->lags.step;
}

/* True if the log's step had to change. */
static bool adjust_step(LabMonitor *lab) {
    const Duration wanted = wanted_step(lab);
    if (lab->results->lags.step && !lab_step_is_off(lab->results->lags.step, wanted))
        return false;
    const Lags lags = lab_lags(lab->monitor->config, wanted);
    result_log_use_lags(lab->results, &lags);
    return true;
}

static bool is_busy(const LabMonitor *lab) {
    return lab->results->jobs_out || lab->model.rebuilding;
}

/* The log leaves the models' lags only for a training under new ones. */
static void settle_lags(LabMonitor *lab) {
    const RoundState state = lab->rounds.state;
    if (models_fix_lags(lab) && state != ROUND_NEW_LAGS && !round_has_job(state))
        result_log_use_lags(lab->results, &lab->model.set->lags);
    else if (!models_fix_lags(lab) && !round_has_job(state))
        adjust_step(lab);
    const Lags *lags = models_fix_lags(lab) ? &lab->model.set->lags : &lab->results->lags;
    lab->frame_fits &= lags_equal(lags, &lab->monitor->lags);
    lab->monitor->lags = *lags;
}

static void show_results(const LabMonitor *lab) {
    WatchedResult watched[WATCHED_RESULTS];
    size_t first = WATCHED_RESULTS;
    for (size_t i = lab->results->entries.count; first && i-- > 0;) {
        const LabEntry *entry = &lab->results->entries.items[i];
        const Hindcast *said = &entry->observation.hindcast;
        if (entry->standing <= LAB_HELD)
            watched[--first] = (WatchedResult){.id = entry->id,
                                               .sampled = entry->sampled,
                                               .reported = entry->reported,
                                               .value = entry->value,
                                               .estimate = said->value,
                                               .uncorrected = said->value - said->drift,
                                               .deviation = said->deviation,
                                               .held = entry->standing == LAB_HELD,
                                               .product = lab_entry_product(lab->results, entry)};
    }
    lab_watch_results(lab->watch, watched + first, WATCHED_RESULTS - first);
    companions_take(lab->monitor->companions, lab->monitor->index, watched + first, WATCHED_RESULTS - first);
}

static void consider_training(LabMonitor *lab) {
    if (!lab_rounds_due(&lab->rounds, lab->results, &lab->model, lab_watch_disagrees(lab->watch)))
        return;
    /* Rows that came with the models would lose their lags under another step. */
    const bool mostly_own = 2 * result_log_usable(lab->results) > lab_training_rows(lab->results, &lab->model);
    if (lab->rounds.state != ROUND_NEW_LAGS && !lab->monitor->pinned && mostly_own && adjust_step(lab)) {
        lab_rounds_note(&lab->rounds, ROUND_ON_LAGS_CHANGED);
        return;
    }
    lab_rounds_begin(&lab->rounds, lab->monitor, lab->results, &lab->model);
}

/* Brings all else in line with the result log and the models. */
static void catch_up(LabMonitor *lab) {
    settle_lags(lab);
    if (live_model_update(&lab->model, lab->results))
        lab_rounds_note(&lab->rounds, ROUND_ON_RETUNE_WANTED);
    lab->needed = lab_results_needed(lab->results, &lab->model);
    if (!is_busy(lab))
        show_results(lab);
}

static void react(LabMonitor *lab) {
    catch_up(lab);
    consider_training(lab);
}

static void *create(Monitor *monitor, const json_t *saved, const EnginePast *past) {
    LabMonitor *lab = NEW(LabMonitor, 1);
    *lab = (LabMonitor){.monitor = monitor,
                        .results = result_log_create(monitor, past),
                        .rounds = lab_rounds_start(json_object_get(saved, "rounds"), monitor->now),
                        .watch = lab_watch_create(monitor, json_object_get(saved, "watch"))};
    const PastModels *models = past->models ? &past->models[monitor->index] : &(PastModels){0};
    const Lags lags = lags_from_json(json_object_get(saved, "lags"));
    if (lags.step) {
        const Lags present = lab_lags(monitor->config, lags.step);
        result_log_use_lags(lab->results, &present);
    }
    if (!models->stored && !models->preloaded)
        catch_up(lab);
    return lab;
}

static void destroy(void *self) {
    LabMonitor *lab = self;
    lab_watch_destroy(lab->watch);
    live_model_clear(&lab->model);
    result_log_destroy(lab->results);
    free(lab);
}

static json_t *save(const void *self) {
    const LabMonitor *lab = self;
    return json_pack("{so so so}", "lags", lags_to_json(&lab->results->lags), "rounds", lab_rounds_save(&lab->rounds),
                     "watch", lab_watch_save(lab->watch));
}

static void say_learning(const LabMonitor *lab, Estimate *estimate) {
    estimate->state = STATE_LEARNING;
    if (lab->needed && !lab->results->jobs_out)
        snprintf(estimate->reason, sizeof estimate->reason, "needs %zu more lab result%s before it can train",
                 lab->needed, lab->needed == 1 ? "" : "s");
    else if (lab->monitor->training || lab->results->jobs_out)
        strcpy(estimate->reason, lab->monitor->training ? "training its models" : "reading the lab results' history");
    else
        strcpy(estimate->reason, "has enough lab results, but no models in use: see `millwatch models`");
}

static double companions_share_of(const LabMonitor *lab, const Frame *frame) {
    return companions_share(lab->monitor->companions, lab->monitor->index, frame->time);
}

static double with_share(double value, double share) {
    return value + share * fabs(value);
}

static void add_share(Estimate *estimate, double share) {
    estimate->bias += share * fabs(estimate->value);
    estimate->value = with_share(estimate->value, share);
    estimate->low = with_share(estimate->low, share);
    estimate->high = with_share(estimate->high, share);
}

/* Worsens the estimate's state, and adds to its reason, where there is cause. */
static void predict(const LabMonitor *lab, const Frame *frame, DeviationEffort effort, Estimate *estimate) {
    const Prediction prediction = predict_frame(lab->model.predictor, frame, effort, estimate);
    add_share(estimate, companions_share_of(lab, frame));
    estimate->state = isnan(prediction.value) ? STATE_NO_DATA : estimate->state;
    const size_t wanted = predictor_observations_to_calibrate(lab->model.predictor);
    if (wanted && estimate->state == STATE_OK)
        estimate_add_reason(estimate, text_format("the interval is not calibrated yet: it needs %zu more lab result%s",
                                                  wanted, wanted == 1 ? "" : "s"));
    if (prediction.far_input != NONE)
        estimate_add_reason(estimate, text_format("%s is far outside what the models have seen",
                                                  lab->monitor->config->inputs.items[prediction.far_input].name));
    if (lab->monitor->unlearnt)
        estimate_add_reason(estimate, text_format("the models have no history of %s, and cannot see what it does",
                                                  lab->monitor->unlearnt));
    if (prediction.new_product)
        estimate_add_reason(estimate, *frame->product
                                          ? text_format("there is no lab result for product %s yet", frame->product)
                                          : text_copy("the product is not known"));
    if (estimate->state == STATE_OK &&
        (prediction.far_input != NONE || lab->monitor->unlearnt || prediction.new_product))
        estimate->state = STATE_DEGRADED;
}

static void tick(void *self, const Frame *frame, Estimate *estimate) {
    LabMonitor *lab = self;
    lab->frame_fits = true;
    if (estimate->state != STATE_NO_DATA && estimate->state != STATE_STOPPED) {
        if (lab->model.predictor)
            predict(lab, frame, DEVIATION_RECENT, estimate);
        else
            say_learning(lab, estimate);
    }
    if (lab->monitor->now >= lab->rounds.next_look)
        consider_training(lab);
    lab_watch_tick(lab->watch, frame, estimate);
}

static void frames(void *self, const FrameJob *job) {
    LabMonitor *lab = self;
    if (job->task.run)
        live_model_rebuilt(&lab->model, lab->results, job);
    else if (result_log_take_frames(lab->results, job))
        lab_rounds_note(&lab->rounds, ROUND_ON_RETUNE_WANTED);
    react(lab);
}

static void activated(void *self) {
    LabMonitor *lab = self;
    live_model_use(&lab->model, lab->monitor->config, lab->monitor->models);
    lab_rounds_note(&lab->rounds, ROUND_ON_MODELS_CHANGED);
    if (models_fix_lags(lab))
        result_log_use_lags(lab->results, &lab->model.set->lags);
    catch_up(lab);
    lab_watch_experience(lab->watch, lab->model.set ? model_set_experience(lab->model.set) : NULL);
    /* The models are void, so what earlier rounds saw has to be learnt again. */
    if (!lab->model.set)
        lab->rounds.judged = 0;
    lab->rounds.next_look = NO_TIME;
}

static void reviewed(void *self, const Round *round) {
    LabMonitor *lab = self;
    lab_rounds_end(&lab->rounds, lab->monitor, round->verdict);
    /* A result was withdrawn while the job was out. */
    if (round->verdict == VERDICT_INSTALLED && lab->model.invalid)
        lab_rounds_note(&lab->rounds, ROUND_ON_RETUNE_WANTED);
    if (round->verdict != VERDICT_INSTALLED)
        catch_up(lab);
    lab->rounds.next_look = NO_TIME;
}

static void history_changed(void *self) {
    LabMonitor *lab = self;
    if (result_log_fetch_again(lab->results))
        lab_rounds_note(&lab->rounds, ROUND_ON_RETUNE_WANTED);
    react(lab);
}

static void lab_result(void *self, const LabResult *result) {
    LabMonitor *lab = self;
    result_log_enter(lab->results, result);
    /* A new result changes nothing until its frame is here. */
    if (result->standing != LAB_ACCEPTED || !lab->results->jobs_out)
        catch_up(lab);
    /* Not at once: a correction comes as two entries. */
    lab->rounds.next_look = NO_TIME;
}

static Status request(void *self, const json_t *asked, json_t *reply, Error *error) {
    LabMonitor *lab = self;
    const char *name = lab->monitor->config->name;
    if (!text_equal(json_get_text(asked, "command"), "retrain"))
        return refuse(error, "%s follows the lab, so it has no baseline", name);
    if (lab->needed && !lab->results->jobs_out)
        return refuse(error, "%s needs %zu more lab result%s before it can train", name, lab->needed,
                      lab->needed == 1 ? "" : "s");
    const bool busy = lab->monitor->training;
    lab_rounds_note(&lab->rounds, ROUND_ON_RETUNE_WANTED);
    lab->rounds.not_before = NO_TIME;
    consider_training(lab);
    json_object_set_new(reply, "message",
                        json_sprintf("%s %s; `millwatch models` will show the verdict", name,
                                     busy ? "retrains once the present round is over" : "is retraining"));
    return OK;
}

static void status(const void *self, json_t *object) {
    const LabMonitor *lab = self;
    const Monitor *monitor = lab->monitor;
    const bool answering = monitor->estimate.state != STATE_NO_DATA && !isnan(monitor->estimate.value);
    Predictor *predictor = answering && lab->frame_fits ? lab->model.predictor : NULL;
    json_object_set_new(object, "influences", predictor ? lab_watch_causes(lab->watch, &monitor->frame) : json_array());
    json_object_set_new(object, "members", frame_members(predictor, &monitor->frame));
    json_object_set_new(object, "results",
                        json_pack("{sI sI sI}", "usable", (json_int_t)result_log_usable(lab->results), "needed",
                                  (json_int_t)lab->needed, "since_training", (json_int_t)lab->model.observed.count));
}

static void what_if(const void *self, const Frame *frame, Estimate *estimate) {
    const LabMonitor *lab = self;
    estimate->state = STATE_OK;
    estimate->reason[0] = '\0';
    estimate->value = estimate->low = estimate->high = estimate->bias = NAN;
    if (!lab->model.predictor) {
        say_learning(lab, estimate);
        return;
    }
    if (!lab->frame_fits) {
        estimate->state = STATE_NO_DATA;
        strcpy(estimate->reason, "the models have just changed: ask again in a moment");
        return;
    }
    predict(lab, frame, DEVIATION_EXACT, estimate);
    const size_t input = lab_watch_unfamiliar(lab->watch, frame);
    if (input == NONE || estimate->state != STATE_OK)
        return;
    estimate->state = STATE_DEGRADED;
    snprintf(estimate->reason, sizeof estimate->reason, "%s is outside what the models have seen",
             lab->monitor->config->inputs.items[input].name);
}

static double value_if(const void *self, const Frame *frame) {
    const LabMonitor *lab = self;
    const ModelQuery query = frame_query(frame);
    return lab->model.predictor && lab->frame_fits
               ? with_share(predictor_predict(lab->model.predictor, &query, DEVIATION_NONE).value,
                            companions_share_of(lab, frame))
               : NAN;
}

const MonitorPolicy lab_policy = {
    .create = create,
    .destroy = destroy,
    .save = save,
    .tick = tick,
    .frames = frames,
    .activated = activated,
    .reviewed = reviewed,
    .history_changed = history_changed,
    .lab = lab_result,
    .request = request,
    .status = status,
    .what_if = what_if,
    .value_if = value_if,
};
