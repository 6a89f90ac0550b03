/* Where a measured target's baseline stands. */
#pragma once

typedef enum {
    BASELINE_LEARNING,  /* for the first time, or the same period again. Any baseline in use still judges */
    BASELINE_REPLACING, /* from a period that a person chose, so the baseline in use is out of date */
    BASELINE_LEARNT,
} BaselinePhase;

typedef enum {
    BASELINE_ON_PERIOD_CHOSEN, /* by `baseline start` or in the config */
    BASELINE_ON_RELEARN,       /* by request, or because the history or the inputs changed */
    BASELINE_ON_FINISHED,      /* it was trained, one came from elsewhere, or the old one has to stay */
} BaselineEvent;

static inline BaselinePhase baseline_next(BaselinePhase phase, BaselineEvent event) {
    switch (event) {
    case BASELINE_ON_PERIOD_CHOSEN:
        return BASELINE_REPLACING;
    case BASELINE_ON_RELEARN:
        return phase == BASELINE_LEARNT ? BASELINE_LEARNING : phase;
    case BASELINE_ON_FINISHED:
        return BASELINE_LEARNT;
    }
    return phase;
}
