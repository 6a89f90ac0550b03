/* Adaptive conformal intervals: how far out a 90% interval must reach, judged by the latest errors alone. A run of
 * misses widens it, and a run of hits narrows it, so it holds its share even while the errors change. */
#pragma once

#include <stddef.h>

enum { CONFORMAL_MEMORY = 250, CONFORMAL_FEWEST = 9 };

/* Zero it to start. */
typedef struct {
    size_t count;
    double scores[CONFORMAL_MEMORY]; /* a ring */
    double sorted[CONFORMAL_MEMORY];
    double correction; /* to the share that it aims to hold */
} Conformal;

/* `score` is the size of an error, on any scale that the quantile is then used on. */
void conformal_add(Conformal *conformal, double score);

/* NaN while there are too few scores to promise 90%. */
double conformal_quantile(const Conformal *conformal);
