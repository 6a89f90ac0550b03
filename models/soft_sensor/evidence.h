/* What a soft sensor learns from: rows of features, each with a lab result and what was said before it was known. */
#pragma once

#include <math.h>

#include "models/dataset.h"

enum { MAX_WINDOWS = 17, MAX_VOICES = 5 };

/* Features are each input's current value, then each input's mean over the window before that, and so on back. */
typedef struct {
    size_t inputs, windows;
    double widths[MAX_WINDOWS]; /* in any one unit */
} Layout;

static inline size_t layout_features(const Layout *layout) {
    return layout->inputs * layout->windows;
}

#define NO_PRODUCT ((double)INFINITY)

/* A row that was learnt, but that the gate is to try again with the next fresh ones. */
#define ON_PROBATION 0.5

/* One piece of material. Times are in seconds, and NaN for the rows of a table that has none. */
typedef struct {
    const double *features;
    double time;
    double product; /* a code, or NO_PRODUCT */
} Material;

/* The outputs of one row of a Dataset, so it holds only doubles. Rows are in the order in which they were reported. */
typedef struct {
    double value;
    double key; /* tells this result from all others */
    double time, reported, product;
    double fresh;    /* 1 if the models in use were not trained on it; else ON_PROBATION or 0 */
    double distrust; /* noise beyond the usual, as a share of the target's variance */

    /* Said of this material from the results known when it was made; NaN where nothing was. */
    double estimate, deviation;
    double moving; /* the part of the estimate that time explains, and the inputs alone do not */
    double voices[MAX_VOICES];
} Verified;

/* A result of which nothing was said. */
Verified verified_result(double value, double key, double time, double reported, double product);
void verified_forget(Verified *result);

/* Zeroed rows whose outputs are Verified. */
Dataset *evidence_create(size_t rows, size_t features, const char *const *names);
bool evidence_is(const Dataset *rows);

static inline Verified *evidence_results(const Dataset *rows) {
    return (Verified *)rows->y;
}

static inline bool evidence_is_fresh(const Dataset *rows, size_t row) {
    return evidence_results(rows)[row].fresh > 0;
}

static inline Material evidence_material(const Dataset *rows, size_t row) {
    const Verified *result = &evidence_results(rows)[row];
    return (Material){rows->x + row * rows->inputs, result->time, result->product};
}

/* The rows whose flag is set. */
Dataset *evidence_keep(const Dataset *rows, const bool *kept);

/* The lab's values; free them. */
double *evidence_values(const Dataset *rows);

/* The median time between results, or NaN. */
double evidence_gap(const Dataset *rows);
