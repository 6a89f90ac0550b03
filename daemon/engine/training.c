#include "daemon/engine/training.h"

#include <math.h>

#include "daemon/engine/monitor.h"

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
    dataset_destroy(job->rows);
    json_decref(job->settings);
    model_set_release(job->current);
    free(job);
}

TrainingOutcome training_run(const TrainingJob *job) {
    return policy_for(job->kind)->train(job);
}

void training_prepare(const MonitorConfig *monitor, ModelSet *set) {
    const MonitorPolicy *policy = policy_for(monitor->kind);
    if (policy->prepare)
        policy->prepare(monitor, set);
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
    return json_pack("{sI sb so sO? so}", "monitor", (json_int_t)job->monitor, "measured",
                     job->kind == MONITOR_MEASURED, "rows", dataset_to_json(job->rows), "settings", job->settings,
                     "current", optional_set_to_json(job->current));
}

Status training_job_from_json(const json_t *json, TrainingJob **job, Error *error) {
    AUTO(TrainingJob) read = NEW(TrainingJob, 1);
    read->monitor = (size_t)json_get_integer(json, "monitor", 0);
    read->kind = json_get_flag(json, "measured") ? MONITOR_MEASURED : MONITOR_LAB;
    read->settings = json_incref(json_object_get(json, "settings"));
    TRY(dataset_from_json(json_object_get(json, "rows"), &read->rows, error));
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
