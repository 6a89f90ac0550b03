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
                       .owed = json_get_flag(saved, "owed"),
                       .alarmed = json_get_flag(saved, "alarmed"),
                       .not_before = NO_TIME,
                       .next_look = NO_TIME};
}

json_t *lab_rounds_save(const LabRounds *rounds) {
    return json_pack("{sI sI sb sb}", "last", (json_int_t)rounds->last, "judged", (json_int_t)rounds->judged, "owed",
                     rounds->owed || rounds->owed_by_job, "alarmed", rounds->alarmed);
}

size_t lab_results_needed(const LabBook *book, const LabFold *fold) {
    const size_t inherited = fold->set ? fold->set->rows->rows - fold->fallen : 0;
    if (MAX(inherited, lab_book_usable(book)) >= FEWEST_RESULTS)
        return 0;
    return FEWEST_RESULTS - MIN(lab_training_rows(book, fold), FEWEST_RESULTS);
}

static int64_t highest_id(const LabBook *book) {
    int64_t highest = 0;
    for (size_t i = 0; i < book->entries.count; i++)
        highest = MAX(highest, book->entries.items[i].id);
    return highest;
}

static size_t enough_results(const LabRounds *rounds, const LabBook *book, const LabFold *fold, bool lab_disagrees) {
    const RetrainConfig *retrain = &book->monitor->config->retrain;
    if (!fold->sensor)
        return book->monitor->models || !retrain->needs_approval ? 1 : FEWEST_NEW;
    const size_t learnt = fold->set->recipe ? MIN(fold->set->rows->rows, lab_book_usable(book)) : 0;
    const size_t by_count = MAX(FEWEST_NEW, learnt / GROWTH_DIVISOR);
    const size_t usual =
        retrain->every && learnt && isnan(retrain->accuracy_goal) ? 1 + learnt / GROWTH_DIVISOR_BY_THE_CLOCK : by_count;
    const size_t hurried = MAX(FEWEST_WHEN_DISAGREEING, rounds->alarmed ? learnt / GROWTH_DIVISOR_WHEN_DISAGREEING : 0);
    return lab_disagrees ? MIN(usual, hurried) : usual;
}

static Verification verify(const LabRounds *rounds, const LabBook *book, const LabFold *fold, bool lab_disagrees) {
    AUTO_FREE double *said = NEW(double, book->entries.count);
    AUTO_FREE double *found = NEW(double, book->entries.count);
    size_t count = 0;
    for (size_t place = 0; place < book->entries.count; place++) {
        const LabEntry *entry = &book->entries.items[place];
        if (entry->id > rounds->judged && lab_entry_is_fresh(entry)) {
            said[count] = entry->verified.estimate;
            found[count++] = entry->value;
        }
    }
    const ReinforcementRule rule = {ERROR_RMS, book->monitor->config->retrain.accuracy_goal,
                                    enough_results(rounds, book, fold, lab_disagrees)};
    return reinforcement_verify(rule, said, found, count);
}

static void record_goal_met(LabRounds *rounds, const LabBook *book, const Verification *verification) {
    const Monitor *monitor = book->monitor;
    AUTO_FREE char *reason = text_format("the error on %zu new results is within the goal of %s", verification->rows,
                                         number_text(monitor->config->retrain.accuracy_goal).text);
    Round round = round_without_training(VERDICT_GOAL_MET, reason);
    round.rows = verification->rows;
    round.error_before = verification->error;
    monitor_review(monitor, round);
    rounds->last = monitor->now;
    rounds->judged = highest_id(book);
}

bool lab_rounds_due(LabRounds *rounds, const LabBook *book, const LabFold *fold, bool lab_disagrees) {
    const Monitor *monitor = book->monitor;
    const bool urgent = rounds->owed || lab_disagrees || !fold->sensor;
    const Time earliest = MAX(rounds->not_before, urgent ? NO_TIME : rounds->last + monitor->config->retrain.every);
    rounds->next_look = monitor->now < earliest ? earliest : NEVER;
    if (monitor->now < earliest || monitor->training || book->jobs_out || lab_results_needed(book, fold))
        return false;
    if (rounds->owed)
        return true;
    const Verification verification = verify(rounds, book, fold, lab_disagrees);
    if (verification.step != STEP_WAIT)
        rounds->alarmed = lab_disagrees;
    if (verification.step == STEP_GOAL_MET)
        record_goal_met(rounds, book, &verification);
    return verification.step == STEP_REFIT;
}

void lab_rounds_begin(LabRounds *rounds, Monitor *monitor, const LabBook *book, const LabFold *fold) {
    rounds->judging = highest_id(book);
    rounds->owed_by_job = rounds->owed;
    rounds->owed = false;
    lab_training_start(monitor, book, fold, rounds->owed_by_job);
}

void lab_rounds_end(LabRounds *rounds, const Monitor *monitor, Verdict verdict) {
    const Duration every = monitor->config->retrain.every;
    if (verdict == VERDICT_FAILED) {
        rounds->owed |= rounds->owed_by_job;
        rounds->not_before = monitor->now + (every ? MIN(every, PAUSE_AFTER_FAILURE) : PAUSE_AFTER_FAILURE);
    } else {
        rounds->last = monitor->now;
        rounds->judged = MAX(rounds->judged, rounds->judging);
    }
    rounds->owed_by_job = false;
}
