/* When a lab monitor verifies its estimates, and when it retrains. */
#pragma once

#include "daemon/engine/lab/round_state.h"
#include "daemon/engine/lab/training.h"

typedef struct {
    RoundState state;
    Time last;       /* of the latest round */
    int64_t judged;  /* the highest id of a result that a round has seen */
    int64_t judging; /* the same for the job that is out */
    bool alarmed;    /* the lab disagreed at the latest round */
    Time not_before; /* after a failure */
    Time next_look;  /* unless the results change first, nothing is due until then */
} LabRounds;

static inline void lab_rounds_note(LabRounds *rounds, RoundEvent event) {
    rounds->state = round_next(rounds->state, event);
}

LabRounds lab_rounds_start(const json_t *saved, Time now);
json_t *lab_rounds_save(const LabRounds *rounds);

/* Whether to retrain now. A verification that meets the accuracy goal is recorded here. */
bool lab_rounds_due(LabRounds *rounds, const ResultLog *results, const LiveModel *model, bool lab_disagrees);

void lab_rounds_begin(LabRounds *rounds, Monitor *monitor, const ResultLog *results, const LiveModel *model);
void lab_rounds_end(LabRounds *rounds, const Monitor *monitor, Verdict verdict);

/* How many more results it takes to train at all. */
size_t lab_results_needed(const ResultLog *results, const LiveModel *model);
