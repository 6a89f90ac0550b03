/* Fits the SVR, the network and the ridge regression that stand beside the Gaussian processes. */
#pragma once

#include "models/soft_sensor/recipe.h"
#include "models/train.h"

typedef struct {
    Model *models[MEMBER_KINDS];
    size_t count;
    Error trouble; /* why one is absent, or empty */
} Members;

void members_clear(Members *members);

/* The settings that a monitor's `retrain:` keys start from. */
TrainSettings members_defaults(void);

/* Each learns what is left of the results after the bias and the product's offset, which the smooth process adds back.
 * `rows` must have no holes. A member keeps the hyper-parameters that it has in `tuned`, if it is there. */
Members members_fit(const TrainSettings *settings, const Recipe *recipe, const Dataset *rows, const double *targets,
                    const Members *tuned);
