/* What the two ways of training an ensemble share. Each is a pure function of its arguments. */
#pragma once

#include "models/ensemble/ensemble.h"

typedef struct {
    TrainSettings train; /* `pinned` has a flag for each input */
    size_t most_rows;
    double accuracy_goal; /* RMSE in the target's units, or NaN */
} EnsembleSettings;

/* Release it with training_result_clear(). */
typedef struct {
    Ensemble *ensemble;               /* NULL if the gate refused it */
    TrainingRows *rows;               /* that it was fitted to */
    double error_before, error_after; /* RMSE on rows that were held out, or NaN */
    char reason[256];
} TrainingResult;

void training_result_clear(TrainingResult *result);
#define AUTO_RESULT __attribute__((cleanup(training_result_clear))) TrainingResult

/* Whether an ensemble with that role, ROLE_ONLINE or ROLE_FIXED, has a member of this kind under these settings. */
bool member_is_wanted(MemberKind kind, unsigned role, const TrainSettings *settings);

/* A flag for each column of the table: the pinned inputs' current values, and the products. Free them. */
bool *pinned_columns(const EnsembleSettings *settings, const FeatureLayout *layout, const Dataset *table);
