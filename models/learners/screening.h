/* Dropping the inputs with low grey relational grades, where cross-validation confirms it. */
#pragma once

#include "models/learners/contender.h"

/* Replaces the contender by one that reads fewer inputs, if that is clearly better. */
Status screen_inputs(const Dataset *rows, const TrainSettings *settings, const double *grades, Contender **contender,
                     Error *error);
