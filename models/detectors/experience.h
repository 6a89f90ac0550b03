/* The conditions that a model was trained on, and how far a new one is from them. */
#pragma once

#include "base/memory.h"

typedef struct Experience Experience;

/* Row r, in time order, starts at values[r * stride]; NaN is allowed. The first `reference` rows set what counts as
 * near, by how far each lies from those of other times. NULL if there are too few rows or no columns. */
Experience *experience_create(const double *values, size_t rows, size_t columns, size_t stride, size_t reference);
void experience_destroy(Experience *experience);
DEFINE_AUTO(Experience, experience_destroy)

typedef enum {
    FAMILIAR,     /* several rows lie close */
    FRINGE,       /* thinly covered, or a little outside */
    NOVEL,        /* clearly outside */
    WILDLY_NOVEL, /* by several times the range of what was seen */
} Familiarity;

/* It remembers the last neighbours, so a slowly moving row costs only a few distances. Not for two threads at once. */
Familiarity experience_judge(Experience *experience, const double *row);

typedef struct {
    size_t column;    /* most to blame */
    double low, high; /* its range; if the value is inside, the combination is what is new */
} NovelColumn;

NovelColumn experience_novel_column(const Experience *experience, const double *row);

/* The column's standard deviation over the unit that distances are measured in: 1, or less if it all but stood still.
 */
double experience_variety(const Experience *experience, size_t column);

/* Farthest-point sampling: marks further rows, each as far as can be from those marked, until `total` are. */
void experience_spread(const Experience *experience, size_t total, bool *marked);
