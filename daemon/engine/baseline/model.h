/* A healthy baseline at work: what a measured target should be, and whether the conditions are ones that it knows. */
#pragma once

#include "daemon/engine/predictions.h"

typedef struct {
    ModelSet *set; /* bound */
    Predictor *predictor;
    Experience *experience; /* may be NULL */
    double *conditions;     /* those last given to baseline_familiarity() */
} Baseline;

/* NULL if `models` is, or if it is not fit for this monitor. */
Baseline *baseline_create(const ModelSet *models, const MonitorConfig *monitor);
void baseline_destroy(Baseline *baseline);

/* False for model files, which tell nothing of a period or of its slow noise. */
static inline bool baseline_is_calibrated(const Baseline *baseline) {
    return baseline && model_set_is_trained(baseline->set);
}

Familiarity baseline_familiarity(const Baseline *baseline, const ModelQuery *query);

/* Whether the input was added later, and has no history in the baseline's period. The baseline may be NULL. */
bool baseline_lacks_input(const Baseline *baseline, size_t input);

/* The input that moves the expected value most over the baseline's rows, or NONE. */
size_t baseline_main_input(const Baseline *baseline);
