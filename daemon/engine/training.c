#include "daemon/engine/training.h"

#include <math.h>

enum { JOB_VERSION = 2 };

const char *verdict_name(Verdict verdict) {
    static const char *const names[VERDICT_COUNT] = {"installed",         "refused",  "goal_met",
                                                     "awaiting_approval", "pinned",   "failed",
                                                     "preloaded",         "approved", "rolled_back"};
    return verdict < VERDICT_COUNT ? names[verdict] : "unknown";
}

Round round_without_training(Verdict verdict, const char *reason) {
    Round round = {.verdict = verdict, .error_before = NAN, .error_after = NAN};
    snprintf(round.reason, sizeof round.reason, "%s", reason ? reason : "");
    return round;
}

void training_job_destroy(TrainingJob *job) {
    if (!job)
        return;
    training_rows_destroy(job->rows);
    retrain_keys_destroy(job->keys);
    model_set_release(job->current);
    free(job);
}

/* Takes the result's ensemble and rows. */
static TrainingOutcome outcome_of(TrainingResult *result, MonitorKind kind, const Lags *lags) {
    TrainingOutcome outcome = {
        round_without_training(result->ensemble ? VERDICT_INSTALLED : VERDICT_REFUSED, result->reason), NULL};
    outcome.round.rows = result->rows ? result->rows->count : 0;
    outcome.round.error_before = result->error_before;
    outcome.round.error_after = result->error_after;
    if (result->ensemble) {
        outcome.set = model_set_create();
        outcome.set->ensemble = TAKE(result->ensemble);
        outcome.set->rows = TAKE(result->rows);
        outcome.set->lags = *lags;
        outcome.set->kind = kind;
    }
    return outcome;
}

/* `kept` are some of `offered`, in the same order. */
static RowKeys keys_left_out(const TrainingRows *offered, const TrainingRows *kept) {
    RowKeys keys = {0};
    for (size_t row = 0, next = 0; row < offered->count; row++)
        if (next < kept->count && kept->observations[next].key == offered->observations[row].key)
            next++;
        else
            PUSH(keys, offered->observations[row].key);
    return keys;
}

static Status train_for_lab(const TrainingJob *job, TrainingOutcome *outcome, Error *error) {
    EnsembleSettings settings;
    TRY(retrain_keys_apply(job->keys, online_defaults(), &settings, error));
    AUTO(ModelSet) current =
        model_set_is_trained(job->current) ? model_set_bind(job->current, MONITOR_LAB, job->rows) : NULL;
    LabTraining lab = {.settings = retrain_keys_hash(job->keys)};
    OnlineTask task = (OnlineTask)job->task;
    if (current) {
        lab.history = (OnlineHistory){current->lab.history.tuned_rows, current->lab.history.rows_since_tuning, {0}};
        for (size_t i = 0; i < current->lab.history.rejected.count; i++)
            PUSH(lab.history.rejected, current->lab.history.rejected.items[i]);
        if (task == ONLINE_REFIT && (current->lab.settings != lab.settings || !lags_equal(&current->lags, &job->lags)))
            task = ONLINE_RETUNE;
    }
    const bool same_layout = current && current->lags.count == job->lags.count;
    AUTO_RESULT result = train_online(task, &settings, job->rows, same_layout ? current->ensemble : NULL, &lab.history);
    *outcome = outcome_of(&result, MONITOR_LAB, &job->lags);
    if (!outcome->set) {
        free(lab.history.rejected.items);
        return OK;
    }
    lab.left_out = keys_left_out(job->rows, outcome->set->rows);
    outcome->set->lab = lab;
    return OK;
}

static Status train_baseline(const TrainingJob *job, TrainingOutcome *outcome, Error *error) {
    EnsembleSettings settings;
    TRY(retrain_keys_apply(job->keys, fixed_defaults(), &settings, error));
    AUTO(ModelSet) current = model_set_bind(job->current, MONITOR_MEASURED, job->rows);
    if (job->first_rows > job->rows->count || job->first_rows < TRAIN_MIN_ROWS || job->step <= 0 ||
        settings.most_rows < FEWEST_FIXED_ROWS || (job->task != TASK_LEARN_BASELINE && !model_set_is_trained(current)))
        return fail(error, "the job is not one for a baseline");
    AUTO_RESULT result = {0};
    FixedPeriod period;
    if (job->task == TASK_LEARN_BASELINE) {
        const TrainingRows series = training_rows_slice(job->rows, 0, job->first_rows);
        TRY(train_fixed(&settings, job->rows, job->first_rows, job->step, &period, &result, error));
        if (current && lags_equal(&current->lags, &job->lags))
            result.error_before = fixed_error(current->ensemble, &series);
    } else {
        period = current->period;
        TRY(extend_fixed(&settings, job->rows, job->first_rows, job->step, current->ensemble, &period,
                         job->task == TASK_REINFORCE, &result, error));
    }
    *outcome = outcome_of(&result, MONITOR_MEASURED, &job->lags);
    if (outcome->set && job->task != TASK_LEARN_BASELINE)
        period.calibration = calibration_copy(period.calibration);
    if (outcome->set)
        outcome->set->period = period;
    return OK;
}

TrainingOutcome training_run(const TrainingJob *job) {
    TrainingOutcome outcome;
    Error error;
    const Status status = (job->task < TASK_LEARN_BASELINE ? train_for_lab : train_baseline)(job, &outcome, &error);
    return status == OK ? outcome : training_failure(error.message);
}

TrainingOutcome training_failure(const char *reason) {
    return (TrainingOutcome){.round = round_without_training(VERDICT_FAILED, reason)};
}

static json_t *optional_set_to_json(const ModelSet *set) {
    return set ? model_set_to_json(set) : json_null();
}

static Status optional_set_from_json(const json_t *json, ModelSet **set, Error *error) {
    return json_is_object(json) ? model_set_from_json(json, set, error) : OK;
}

json_t *training_job_to_json(const TrainingJob *job) {
    return json_pack("{si sI si so so sI sI so so}", "version", JOB_VERSION, "monitor", (json_int_t)job->monitor,
                     "task", (int)job->task, "rows", training_rows_to_json(job->rows), "lags", lags_to_json(&job->lags),
                     "first_rows", (json_int_t)job->first_rows, "step", (json_int_t)job->step, "keys",
                     retrain_keys_to_json(job->keys), "current", optional_set_to_json(job->current));
}

Status training_job_from_json(const json_t *json, TrainingJob **job, Error *error) {
    const int64_t task = json_get_integer(json, "task", -1);
    if (json_get_integer(json, "version", 0) != JOB_VERSION || task < 0 || task >= TASK_COUNT)
        return refuse(error, "the job is from another version of millwatch");
    AUTO(TrainingJob) read = NEW(TrainingJob, 1);
    *read = (TrainingJob){.monitor = (size_t)json_get_integer(json, "monitor", 0),
                          .task = (TrainingTask)task,
                          .lags = lags_from_json(json_object_get(json, "lags")),
                          .first_rows = (size_t)json_get_integer(json, "first_rows", 0),
                          .step = json_get_integer(json, "step", 0),
                          .keys = retrain_keys_from_json(json_object_get(json, "keys"))};
    TRY(training_rows_from_json(json_object_get(json, "rows"), &read->rows, error));
    if (read->keys->inputs != read->rows->layout.inputs || read->rows->layout.windows != 1 + read->lags.count)
        return refuse(error, "the rows do not have the features that the job names");
    TRY(optional_set_from_json(json_object_get(json, "current"), &read->current, error));
    *job = TAKE(read);
    return OK;
}

json_t *training_outcome_to_json(const TrainingOutcome *outcome) {
    const Round *round = &outcome->round;
    return json_pack("{si sI so so so so}", "verdict", (int)round->verdict, "rows", (json_int_t)round->rows,
                     "error_before", json_from_number(round->error_before), "error_after",
                     json_from_number(round->error_after), "reason", json_from_text(round->reason), "set",
                     optional_set_to_json(outcome->set));
}

Status training_outcome_from_json(const json_t *json, TrainingOutcome *outcome, Error *error) {
    const int64_t verdict = json_get_integer(json, "verdict", -1);
    const json_t *set = json_object_get(json, "set");
    if (verdict < 0 || verdict >= VERDICT_COUNT || (verdict == VERDICT_INSTALLED) != json_is_object(set))
        return fail(error, "the trainer's answer is incomplete");
    TrainingOutcome read = {.round = round_without_training((Verdict)verdict, json_get_text(json, "reason"))};
    read.round.rows = (size_t)json_get_integer(json, "rows", 0);
    read.round.error_before = json_get_number(json, "error_before");
    read.round.error_after = json_get_number(json, "error_after");
    TRY(optional_set_from_json(set, &read.set, error));
    *outcome = read;
    return OK;
}
