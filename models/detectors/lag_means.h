/* A machine's recent past, which its temperatures lag behind: fading means of each input over its running time, and of
 * the time that it stood. */
#pragma once

#include "base/json.h"

enum { LAG_MEANS = 3 };

typedef struct {
    size_t inputs;
    Duration running;
    double idle[LAG_MEANS]; /* from 0 to 1 */
    double means[];         /* [input * LAG_MEANS + lag]; NaN until the input has had a value */
} LagMeans;

/* `saved` may be NULL. Free it. */
LagMeans *lag_means_create(size_t inputs, const json_t *saved);
json_t *lag_means_save(const LagMeans *lags);

/* A missing input leaves its means as they are. */
void lag_means_run(LagMeans *lags, const double *inputs, Duration length);
void lag_means_stand(LagMeans *lags, Duration length);
