/* A two-sided cumulative sum in continuous time, which also follows the size and slope of what it has found. */
#pragma once

#include "base/json.h"

typedef struct {
    double allowance; /* a departure under this adds nothing */
    double threshold; /* in the values' units times seconds */
    double clip;      /* no value counts for more, so one spike trips nothing */
} CusumLimits;

typedef struct {
    double sum;
    Time since;                      /* when the sum left zero */
    double weight, t, x, tt, tx, xx; /* a fading regression of the values on time since then; the present is t = 0 */
} CusumSide;

/* Ready when zeroed. */
typedef struct {
    CusumSide sides[2]; /* down, up */
    int tripped;        /* -1 or 1 from when a sum passes the threshold until it is back at zero; otherwise 0 */
} Cusum;

void cusum_add(Cusum *cusum, const CusumLimits *limits, double value, double seconds, Time now);

/* Evidence from elsewhere that the values stepped to the side of `sign` at that time, as a fraction of the threshold.
 * It trips nothing until a value bears it out. */
void cusum_head_start(Cusum *cusum, const CusumLimits *limits, int sign, double fraction, Time time);

/* The same against that side. */
void cusum_set_back(Cusum *cusum, const CusumLimits *limits, int sign, double fraction);

/* The larger sum, as a fraction of the threshold. */
double cusum_evidence(const Cusum *cusum, const CusumLimits *limits);

typedef struct {
    Time since;
    double size;  /* at present, with its sign */
    double slope; /* a second; 0 unless the departure clearly grows */
} Departure;

/* To the side of `sign`, whose sum must be above zero. */
Departure cusum_departure(const Cusum *cusum, const CusumLimits *limits, int sign);

json_t *cusum_to_json(const Cusum *cusum);
Cusum cusum_from_json(const json_t *json);
