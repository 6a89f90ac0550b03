#include "daemon/engine/lab/round_state.h"

RoundState round_next(RoundState state, RoundEvent event) {
    switch (event) {
    case ROUND_ON_RETUNE_WANTED:
        return round_has_job(state) ? ROUND_SUPERSEDED : state == ROUND_IDLE ? ROUND_DUE : state;
    case ROUND_ON_LAGS_CHANGED:
        return round_has_job(state) ? state : ROUND_NEW_LAGS;
    case ROUND_ON_JOB_STARTED:
        return state == ROUND_IDLE ? ROUND_REFITTING : round_has_job(state) ? state : ROUND_RETUNING;
    case ROUND_ON_JOB_DONE:
        return state == ROUND_SUPERSEDED ? ROUND_DUE : round_has_job(state) ? ROUND_IDLE : state;
    case ROUND_ON_JOB_FAILED:
        return state == ROUND_REFITTING ? ROUND_IDLE : round_has_job(state) ? ROUND_DUE : state;
    case ROUND_ON_MODELS_CHANGED:
        return state == ROUND_NEW_LAGS ? ROUND_DUE : state;
    }
    return state;
}
