#include "daemon/engine/lab/rounds.h"

#include "models/reinforcement.h"

/* Each result reaches the estimate at once, so a refit need only come when they have grown by a share. */
enum {
    FEWEST_NEW = 5,
    FEWEST_WHEN_DISAGREEING = 3,
    GROWTH_DIVISOR = 5,
    GROWTH_DIVISOR_BY_THE_CLOCK = 50,
    GROWTH_DIVISOR_WHEN_DISAGREEING = 10
};

#define PAUSE_AFTER_FAILURE (15 * MINUTE)

LabRounds lab_rounds_start(const json_t *saved, Time now) {
    return (LabRounds){.last = json_get_integer(saved, "last", now),
                       .judged = json_get_integer(saved, "judged", 0),
                       .state = json_get_flag(saved, "owed") ? ROUND_DUE : ROUND_IDLE,
                       .alarmed = json_get_flag(saved, "alarmed"),
                       .not_before = NO_TIME,
                       .next_look = NO_TIME};
}

json_t *lab_rounds_save(const LabRounds *rounds) {
    return json_pack("{sI sI sb sb}", "last", (json_int_t)rounds->last, "judged", (json_int_t)rounds->judged, "owed",
                     round_needs_retuning(rounds->state), "alarmed", rounds->alarmed);
}

size_t lab_results_needed(const ResultLog *results, const LiveModel *model) {
    const size_t inherited = model->set ? model->set->rows->count - model->invalid : 0;
    if (MAX(inherited, result_log_usable(results)) >= FEWEST_ONLINE_ROWS)
        return 0;
    return FEWEST_ONLINE_ROWS - MIN(lab_training_rows(results, model), FEWEST_ONLINE_ROWS);
}

static int64_t highest_id(const ResultLog *results) {
    int64_t highest = 0;
    for (size_t i = 0; i < results->entries.count; i++)
        highest = MAX(highest, results->entries.items[i].id);
    return highest;
}

static size_t enough_results(const LabRounds *rounds, const ResultLog *results, const LiveModel *model,
                             bool lab_disagrees) {
    const RetrainConfig *retrain = &results->monitor->config->retrain;
    if (!model->predictor)
        return results->monitor->models || !retrain->needs_approval ? 1 : FEWEST_NEW;
    const size_t learnt =
        model_set_is_trained(model->set) ? MIN(model->set->rows->count, result_log_usable(results)) : 0;
    const size_t by_count = MAX(FEWEST_NEW, learnt / GROWTH_DIVISOR);
    const size_t usual =
        retrain->every && learnt && isnan(retrain->accuracy_goal) ? 1 + learnt / GROWTH_DIVISOR_BY_THE_CLOCK : by_count;
    const size_t hurried = MAX(FEWEST_WHEN_DISAGREEING, rounds->alarmed ? learnt / GROWTH_DIVISOR_WHEN_DISAGREEING : 0);
    return lab_disagrees ? MIN(usual, hurried) : usual;
}

static Verification verify(const LabRounds *rounds, const ResultLog *results, const LiveModel *model,
                           bool lab_disagrees) {
    AUTO_FREE double *said = NEW(double, results->entries.count);
    AUTO_FREE double *found = NEW(double, results->entries.count);
    size_t count = 0;
    for (size_t place = 0; place < results->entries.count; place++) {
        const LabEntry *entry = &results->entries.items[place];
        if (entry->id > rounds->judged && lab_entry_is_new(entry)) {
            said[count] = entry->observation.hindcast.value;
            found[count++] = entry->value;
        }
    }
    const ReinforcementRule rule = {ERROR_RMS, results->monitor->config->retrain.accuracy_goal,
                                    enough_results(rounds, results, model, lab_disagrees)};
    return reinforcement_verify(rule, said, found, count);
}

static void record_goal_met(LabRounds *rounds, const ResultLog *results, const Verification *verification) {
    const Monitor *monitor = results->monitor;
    AUTO_FREE char *reason = text_format("the error on %zu new results is within the goal of %s", verification->rows,
                                         number_text(monitor->config->retrain.accuracy_goal).text);
    Round round = round_without_training(VERDICT_GOAL_MET, reason);
    round.rows = verification->rows;
    round.error_before = verification->error;
    monitor_review(monitor, round);
    rounds->last = monitor->now;
    rounds->judged = highest_id(results);
}

bool lab_rounds_due(LabRounds *rounds, const ResultLog *results, const LiveModel *model, bool lab_disagrees) {
    const Monitor *monitor = results->monitor;
    const bool urgent = round_needs_retuning(rounds->state) || lab_disagrees || !model->predictor;
    const Time earliest = MAX(rounds->not_before, urgent ? NO_TIME : rounds->last + monitor->config->retrain.every);
    rounds->next_look = monitor->now < earliest ? earliest : NEVER;
    if (monitor->now < earliest || round_has_job(rounds->state) || results->jobs_out || model->rebuilding ||
        lab_results_needed(results, model))
        return false;
    if (rounds->state != ROUND_IDLE)
        return true;
    const Verification verification = verify(rounds, results, model, lab_disagrees);
    if (verification.step != STEP_WAIT)
        rounds->alarmed = lab_disagrees;
    if (verification.step == STEP_GOAL_MET)
        record_goal_met(rounds, results, &verification);
    return verification.step == STEP_REFIT;
}

void lab_rounds_begin(LabRounds *rounds, Monitor *monitor, const ResultLog *results, const LiveModel *model) {
    rounds->judging = highest_id(results);
    lab_rounds_note(rounds, ROUND_ON_JOB_STARTED);
    lab_training_start(monitor, results, model, rounds->state == ROUND_RETUNING);
}

void lab_rounds_end(LabRounds *rounds, const Monitor *monitor, Verdict verdict) {
    const Duration every = monitor->config->retrain.every;
    if (verdict == VERDICT_FAILED) {
        rounds->not_before = monitor->now + (every ? MIN(every, PAUSE_AFTER_FAILURE) : PAUSE_AFTER_FAILURE);
    } else {
        rounds->last = monitor->now;
        rounds->judged = MAX(rounds->judged, rounds->judging);
    }
    lab_rounds_note(rounds, verdict == VERDICT_FAILED ? ROUND_ON_JOB_FAILED : ROUND_ON_JOB_DONE);
}
