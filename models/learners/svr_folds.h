/* Cross-validation of SVR settings. All folds share one kernel matrix, and each solve starts from the fold's last. */
#pragma once

#include "models/learners/learner.h"

typedef struct SvrFolds SvrFolds;

SvrFolds *svr_folds_create(const Problem *problem);
void svr_folds_destroy(SvrFolds *folds);
DEFINE_AUTO(SvrFolds, svr_folds_destroy)

/* Estimates the mean squared error of settings that share a gamma, from rough solves. The list ascends by C. A setting
 * that does not converge gets infinity. */
void svr_folds_estimate(SvrFolds *folds, const Tuning *settings, size_t count, double *errors);

/* Solves the most promising of the settings so far to the full tolerance, and chooses the best. */
Status svr_folds_choose(SvrFolds *folds, Choice *choice, Error *error);

/* Adds a setting to choose from without estimating it. */
void svr_folds_nominate(SvrFolds *folds, const Tuning *setting);
