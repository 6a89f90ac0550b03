/* The page that `train --report` writes. */
#pragma once

#include "models/model.h"

/* `holdout` may have no rows; `predictions` are the model's for them. */
Status write_train_report(const Model *model, const json_t *description, const Dataset *holdout,
                          const double *predictions, const char *path, Error *error);
