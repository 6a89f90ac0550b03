/* What is normal for a machine now: its baseline, corrected by the running that has proved healthy since. */
#pragma once

#include "daemon/engine/baseline/model.h"
#include "daemon/engine/monitor.h"

typedef struct Reference Reference;

Reference *reference_create(const Monitor *monitor, const json_t *saved, const EnginePast *past);
void reference_destroy(Reference *reference);

/* The calibrations go to records of their own, when they have changed. */
json_t *reference_save(Reference *reference);

/* What was learnt stays if the baseline has the same period and inputs as the last one. It is borrowed, and may be
 * NULL. Returns whether the target's units have changed. */
bool reference_use(Reference *reference, const Baseline *baseline);

/* At every tick, whatever the line does. */
void reference_follow(Reference *reference, const Frame *frame);

/* In the target's units. */
typedef struct {
    double value;     /* at the baseline's level, which follows no measurement */
    double centre;    /* the same, moved by a bounded part of the last weeks' level and by accepted shifts */
    double low, high; /* a 90% interval that holds both */
    double scatter, guessed;
} Normal;

Normal reference_normal(Reference *reference, const Frame *frame, const Prediction *prediction);

/* What it adds to the baseline's value in steady running at these inputs; `as_worn`, with all of the last days' level.
 */
double reference_offset(const Reference *reference, const double *inputs, double expected, bool as_worn);

/* What is learnt takes effect after days of running with no episode. During one, that depends on how it ends. */
typedef enum { LEARN_NOTHING, LEARN_IF_CLEARED, LEARN } Learning;

/* After reference_normal(). Returns any jump that the measurement has made. */
Jump reference_observe(Reference *reference, const Prediction *prediction, const Normal *normal, double measured,
                       Learning learning);

/* These end an episode: its time is forgotten, or is learnt as noise, or its shift is normal from now on. */
void reference_discard(Reference *reference);
void reference_trust(Reference *reference);
void reference_accept(Reference *reference, double shift);

/* Back to what the baseline's period showed. */
void reference_forget(Reference *reference);

/* Of the baseline's measurements, in the target's units. */
typedef struct {
    double mean, spread, scatter; /* the second is their standard deviation */
} Measurements;

Measurements reference_usual(const Reference *reference);

double reference_accepted(const Reference *reference);

/* The healthy running that it has learnt from, and when that began. */
Duration reference_learnt(const Reference *reference);
Time reference_since(const Reference *reference);

/* Three drift sums run side by side: for a shift that lasts, for a smaller one that lasts for a week, and one that
 * finds a large one sooner. */
typedef enum { SUM_LASTING, SUM_SLOW, SUM_SUDDEN, DRIFT_SUMS } DriftSum;

/* One for each sum, on residuals from the centre in units of their scatter. All zero if there is nothing to go by. */
const CusumLimits *reference_limits(const Reference *reference);

/* A time of the detector's, which is cut for a baseline of less than the usual fourteen days. */
Duration reference_scaled(const Reference *reference, Duration usual);

/* The normal running that ends an episode. */
Duration reference_hold(const Reference *reference);

/* A surge is not drift, which lasts at least this long: half an hour, or that part of a short baseline. */
enum { BRIEFEST_PARTS = 200 };
Duration reference_briefest(const Reference *reference);
