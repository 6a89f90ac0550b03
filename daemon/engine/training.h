/* Training, as a pure function of a job: in a child process when live, inline in a replay. */
#pragma once

#include "daemon/engine/model_set.h"
#include "daemon/engine/retrain_keys.h"

/* Stored by number: add only at the end. */
typedef enum {
    VERDICT_INSTALLED,
    VERDICT_REFUSED,  /* the gate found the new models clearly worse */
    VERDICT_GOAL_MET, /* verified, and accurate enough to leave alone */
    VERDICT_AWAITING, /* needs approval */
    VERDICT_PINNED,   /* not installed, as the models in use are pinned */
    VERDICT_FAILED,
    VERDICT_PRELOADED,
    VERDICT_APPROVED,
    VERDICT_ROLLED_BACK,
    VERDICT_COUNT
} Verdict;

const char *verdict_name(Verdict verdict);

/* One verification or training of a monitor's models, or one activation by hand. */
typedef struct {
    Time time;
    Verdict verdict;
    int model; /* the number that it was activated as, or 0 */
    size_t rows;
    double error_before, error_after; /* RMSE in the target's units, or NaN */
    char reason[256];
} Round;

Round round_without_training(Verdict verdict, const char *reason);

typedef enum {
    TASK_REFIT = ONLINE_REFIT, /* these three are a lab monitor's, as in train_online.h */
    TASK_RETUNE = ONLINE_RETUNE,
    TASK_REPLACE = ONLINE_REPLACE,
    TASK_LEARN_BASELINE, /* the first rows are a healthy period */
    TASK_REINFORCE,      /* the first rows are those of the baseline in use. The gate may refuse the others */
    TASK_EXTEND,         /* the same, with no gate */
    TASK_COUNT
} TrainingTask;

typedef struct {
    size_t monitor;
    TrainingTask task;
    TrainingRows *rows;
    Lags lags;         /* of the rows */
    size_t first_rows; /* how many those of a baseline's task are */
    Duration step;     /* between a baseline's new rows */
    RetrainKeys *keys;
    ModelSet *current; /* may be NULL */
} TrainingJob;

typedef struct {
    Round round;   /* INSTALLED, REFUSED or FAILED; the engine fills in the time and the number */
    ModelSet *set; /* NULL unless the verdict is INSTALLED */
} TrainingOutcome;

void training_job_destroy(TrainingJob *job);
DEFINE_AUTO(TrainingJob, training_job_destroy)

TrainingOutcome training_run(const TrainingJob *job);
TrainingOutcome training_failure(const char *reason);

/* For the way to a child process and back. */
json_t *training_job_to_json(const TrainingJob *job);
Status training_job_from_json(const json_t *json, TrainingJob **job, Error *error);
json_t *training_outcome_to_json(const TrainingOutcome *outcome);
Status training_outcome_from_json(const json_t *json, TrainingOutcome *outcome, Error *error);
