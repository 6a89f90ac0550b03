/* Learning a baseline, and adding new conditions to one.
 *
 * A job's rows are first the "core", then any further ones, of which only those in conditions that the core lacks are
 * used. Its settings are:
 *   "task"     "learn": the core is a whole healthy period at even steps;
 *              "reinforce" or "extend": the core is the rows of the set in use. Only "reinforce" can be refused
 *   "core"     the number of such rows
 *   "step"     between the new rows
 *   "retrain"  from retrain_keys_to_json()
 *   "pinned"   a flag for each input */
#pragma once

#include "daemon/engine/baseline/model.h"
#include "models/train.h"

TrainingOutcome baseline_train(const TrainingJob *job);

/* What training.c and fitting.c share. */
typedef struct {
    TrainSettings settings;
    size_t most_rows;
    const json_t *pinned;
} FitRules;

/* Fits members to `rows` and adds them to `set`. `series` is the whole period that `rows` were drawn from, and
 * `held_out` gets for each of its rows what the blend says when it is fitted without that part of the period.
 * That is NaN in conditions that only its part has. Sets the weights in `notes`. */
Status baseline_fit_new(const Dataset *rows, const Dataset *series, const FitRules *rules, BaselineNotes *notes,
                        ModelSet *set, double *held_out, Error *error);

/* Fits the same kinds of member as `current` has, with their tuning. */
Status baseline_fit_again(const Dataset *rows, const Baseline *current, const FitRules *rules, BaselineNotes *notes,
                          ModelSet *set, Error *error);
