/* Trains an ensemble that is not to follow its measurements, from an evenly sampled period of them. The blend, the
 * scatter and the interval come from cross-validation on blocks of that period. Later, conditions that it lacks can be
 * added. */
#pragma once

#include "models/detectors/calibration.h"
#include "models/ensemble/suspects.h"
#include "models/ensemble/training.h"

enum { FEWEST_FIXED_ROWS = 30 };

/* The period that such an ensemble was learnt from. */
typedef struct {
    Time from, to;
    Duration step, running;   /* between its rows, and all of them together */
    size_t rows;              /* the ensemble's first rows are from it; the rest were added later */
    Calibration *calibration; /* from its held-out residuals; the owner of the period destroys it */
    Suspects suspects;        /* were left out */
} FixedPeriod;

/* The period's rows are the first of `rows`. False if it is unsound. */
json_t *fixed_period_to_json(const FixedPeriod *period);
bool fixed_period_from_json(const json_t *json, const TrainingRows *rows, FixedPeriod *period);

/* The settings that a monitor's `retrain:` keys start from. */
TrainSettings fixed_defaults(void);

/* The first `count` rows are the period, `step` apart. Of the others, those in conditions that it lacks are used too.
 * `error_before` is left NaN. */
Status train_fixed(const EnsembleSettings *settings, const TrainingRows *rows, size_t count, Duration step,
                   FixedPeriod *period, TrainingResult *result, Error *error);

/* The first `count` rows are those of `current`. Of the others, which are `step` apart, those in conditions that it
 * lacks are added, and the level over its period is kept. With `gated`, a result that looks like a fault is refused. */
Status extend_fixed(const EnsembleSettings *settings, const TrainingRows *rows, size_t count, Duration step,
                    const Ensemble *current, const FixedPeriod *period, bool gated, TrainingResult *result,
                    Error *error);

/* The RMSE on those rows. */
double fixed_error(const Ensemble *ensemble, const TrainingRows *rows);
