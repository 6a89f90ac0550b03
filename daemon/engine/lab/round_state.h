/* Where a lab monitor stands between two trainings. */
#pragma once

#include <stdbool.h>

typedef enum {
    ROUND_IDLE,       /* a refit comes when there are enough new results */
    ROUND_DUE,        /* a retuning comes at the first chance */
    ROUND_NEW_LAGS,   /* the same, once the frames have been read under new lags */
    ROUND_REFITTING,  /* a job is out */
    ROUND_RETUNING,   /* a job is out, and if it fails it is still due */
    ROUND_SUPERSEDED, /* a job is out, and a retuning is due after it */
} RoundState;

typedef enum {
    ROUND_ON_RETUNE_WANTED, /* by request, or because the rows have changed under the models */
    ROUND_ON_LAGS_CHANGED,
    ROUND_ON_JOB_STARTED,
    ROUND_ON_JOB_DONE,
    ROUND_ON_JOB_FAILED,
    ROUND_ON_MODELS_CHANGED,
} RoundEvent;

RoundState round_next(RoundState state, RoundEvent event);

static inline bool round_has_job(RoundState state) {
    return state >= ROUND_REFITTING;
}

/* Whether a retuning is still to be completed, which a restart must remember. */
static inline bool round_needs_retuning(RoundState state) {
    return state != ROUND_IDLE && state != ROUND_REFITTING;
}
