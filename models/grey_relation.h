/* How each input relates to a target, before any model is fitted. */
#pragma once

#include "models/dataset.h"

typedef enum {
    GREY_MIN_MAX, /* an input that falls as the target rises is graded upside down */
    GREY_MEAN,    /* the paper's: each column divided by its mean */
} GreyScale;

/* The grey relational grade of each input that `graded` marks, from 1/3 to 1; NaN for the others. All must vary.
 * GREY_MEAN refuses a column whose mean is zero. */
Status grey_relational_grades(const Dataset *rows, size_t output, const bool *graded, GreyScale scale, double *grades,
                              Error *error);

/* The share of the target's variance that one input explains alone, by a line or by any smooth curve. */
double share_explained(const Dataset *rows, size_t input, size_t output);
