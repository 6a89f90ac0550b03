/* Statistics of one product's boards for one property: the 5% values, and the limits of a control chart. */
#pragma once

#include "config/config.h"

enum { USUAL_BOARDS = 30, FEWEST_BOARDS_TO_ALERT = 12 };

/* With fewer than two boards, all but the mean is NaN. */
typedef struct {
    double mean, between; /* of the boards' means */
    double t;             /* Student's, one-sided at 95% */
    Range five_percent;   /* the mean less and plus t times `between` */
} Characteristic;

Characteristic characteristic_of(const double *means, size_t count);

/* A value on its limit passes, whatever the rounding of a mean has made of it. */
bool lab_passes(double value, Range limits);

/* For a chart of individual values in the order of cutting: three deviations, judged from the moving range. */
Range control_limits_of(const double *means, size_t count);

/* Whether the value at `place` is the eighth or later in a row on one side of `centre`. */
bool ends_a_run(const double *means, size_t place, double centre);

/* The upper control limit for the deviation of a board with so many specimens. */
double deviation_limit(double within, size_t specimens);
