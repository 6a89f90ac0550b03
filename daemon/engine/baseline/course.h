/* When a measured target's baseline is learnt and added to, and from which part of the history. */
#pragma once

#include "daemon/engine/baseline/model.h"
#include "daemon/engine/monitor.h"

/* Measured and expected values, summed. */
typedef struct {
    double measured, expected;
} Comparison;

/* NaN if there is nothing to compare. */
double comparison_percent(Comparison comparison);

typedef struct {
    Time from, to; /* `to` is NEVER for as long as it takes to see `learn` of running */
} Span;

typedef struct {
    Monitor *monitor;
    Baseline *baseline; /* of the models in use, or NULL */

    Span declared; /* as the config had it last */
    Span span;     /* that the baseline is, or is to be, learnt from */
    bool learning;
    bool chosen;              /* by a person, so the baseline in use is out of date until this one replaces it */
    int awaiting;             /* the model that stays in use until the new baseline is approved, or -1 */
    int64_t exclusions;       /* a fingerprint of those that touched the baseline */
    Comparison before, after; /* with the previous baseline, on each side of a new one's start */

    /* Reinforcement: new conditions gather in one window while the one before it is on probation. */
    Time gathering_since;
    Duration gathered;
    Span probation; /* `to` is 0 if there is none */

    /* The rest starts afresh after a restart. */
    int generation; /* jobs of an earlier one are ignored */
    bool fetching;
    int training_generation; /* of a job that learns the baseline, or -1 */
    Time cursor, first_frame, not_before;
    Duration wait;        /* usable running until history is worth another look */
    NumberList rows;      /* gathered so far: the inputs and then the outputs of each */
    const char *obstacle; /* why learning cannot finish, or NULL */
} Course;

void course_start(Course *course, Monitor *monitor, const json_t *saved);
void course_stop(Course *course);
json_t *course_save(const Course *course);

/* The policy's entries of the same names. */
void course_activated(Course *course);
void course_frames(Course *course, const FrameJob *job);
void course_reviewed(Course *course, const Round *round);
void course_history_changed(Course *course);

typedef struct {
    bool usable;     /* the line runs steadily, and all is measured */
    bool unfamiliar; /* and the baseline does not cover the conditions */
    bool healthy;    /* by the last judgement in known conditions */
    bool drifting;   /* a drift alert stands */
} CourseTick;

void course_tick(Course *course, CourseTick tick);

/* Whether the baseline in use is one to judge by. */
bool course_is_current(const Course *course);

/* From 0 to 1, while it is learning. */
double course_progress(const Course *course);

/* A new baseline. `recent` compares the time up to now with the old one. */
void course_begin(Course *course, Span span, Comparison recent);

/* The same period again. */
void course_relearn(Course *course);

/* Adds the new conditions of that span. Only with a calibrated baseline, and while no job is out. */
void course_extend(Course *course, Span span);
