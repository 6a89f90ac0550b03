/* Stretches of a healthy period that are unlike the rest, such as curtailed hours. Left in, they would widen the limits
 * until a fault of their size passed. */
#pragma once

#include "models/training_rows.h"

enum { MOST_LISTED_SUSPECTS = 12 };

typedef struct {
    Time from, to;
    double amount; /* its mean residual */
} Suspect;

typedef struct {
    Duration running; /* of all of them */
    size_t count;     /* of those listed: the first ones found */
    Suspect listed[MOST_LISTED_SUSPECTS];
} Suspects;

/* A standard deviation of the residuals that an eighth of them may lie far out without changing much. */
double robust_scatter(const double *residuals, size_t count);

/* Beyond so many of those, a residual is not noise. */
#define SUSPECT_RESIDUAL 6.0

/* The period's rows are `step` apart, and `held_out` are predictions for them, or NaN. Adds to `suspects`, and returns
 * the rows that are left, or NULL if that is all of them. */
TrainingRows *drop_suspects(const TrainingRows *period, const double *held_out, Duration step, Suspects *suspects);

json_t *suspects_to_json(const Suspects *suspects);
Suspects suspects_from_json(const json_t *json);
