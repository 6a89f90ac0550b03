/* When a measured target's baseline is learnt and added to, and from which part of the history. */
#pragma once

#include "daemon/engine/baseline/long_trend.h"
#include "daemon/engine/baseline/phase.h"
#include "daemon/engine/baseline/reference.h"

/* Measured and expected values, summed. */
typedef struct {
    double measured, expected;
} Comparison;

/* NaN if there is nothing to compare. */
double comparison_percent(Comparison comparison);

typedef struct {
    Time from, to; /* `to` is NEVER for as long as it takes to see `learn` of running */
} TimeRange;

/* What the learner waits for. */
typedef enum { JOB_NONE, JOB_FRAMES, JOB_BASELINE, JOB_REINFORCEMENT, JOB_EXTENSION } LearnerJob;

typedef struct {
    Monitor *monitor;
    Baseline *baseline; /* of the models in use, or NULL */
    const Reference *reference;
    const LongTrend *trend;

    TimeRange declared; /* as the config had it last */
    TimeRange period;   /* that the baseline is, or is to be, learnt from */
    BaselinePhase phase;
    int awaiting;             /* the model that stays in use until the new baseline is approved, or -1 */
    int64_t exclusions;       /* a fingerprint of those that touched the baseline */
    Comparison before, after; /* with the previous baseline, on each side of a new one's start */

    /* Reinforcement: new conditions gather in one window while the one before it is on probation. */
    Time gathering_since;
    Duration gathered;
    TimeRange probation; /* `to` is 0 if there is none */

    /* The rest starts afresh after a restart. */
    int generation; /* jobs of an earlier one are ignored */
    LearnerJob job;
    Time cursor, first_frame, not_before;
    Duration wait;        /* usable running until history is worth another look */
    TrainingRows *rows;   /* gathered so far */
    const char *obstacle; /* why learning cannot finish, or NULL */
} BaselineLearner;

void learner_start(BaselineLearner *learner, Monitor *monitor, const Reference *reference, const LongTrend *trend,
                   const json_t *saved);
void learner_stop(BaselineLearner *learner);
json_t *learner_save(const BaselineLearner *learner);

/* The policy's entries of the same names. */
void learner_activated(BaselineLearner *learner);
void learner_frames(BaselineLearner *learner, const FrameJob *job);
void learner_reviewed(BaselineLearner *learner, const Round *round);
void learner_history_changed(BaselineLearner *learner);

typedef struct {
    bool usable;     /* the line runs steadily, and all is measured */
    bool unfamiliar; /* and the baseline does not cover the conditions */
    bool healthy;    /* by the last judgement in known conditions */
    bool drifting;   /* a drift alert stands */
} LearnerTick;

void learner_tick(BaselineLearner *learner, LearnerTick tick);

/* Whether the baseline in use is one to judge by. */
bool learner_is_current(const BaselineLearner *learner);

/* From 0 to 1, while it is learning. */
double learner_progress(const BaselineLearner *learner);

/* A new baseline. `recent` compares the time up to now with the old one. */
void learner_begin(BaselineLearner *learner, TimeRange period, Comparison recent);

/* The same period again. */
void learner_relearn(BaselineLearner *learner);

/* Adds the new conditions of that period. Only with a calibrated baseline, and while no job is out. */
void learner_extend(BaselineLearner *learner, TimeRange period);
