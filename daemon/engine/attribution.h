/* Names the causes of a lab monitor's estimate, for its alerts, `status`, `explain` and `why` alike. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/engine/model_set.h"
#include "models/causes/causes.h"
#include "models/detectors/shift.h"

/* The estimate for a frame, or NaN. */
typedef double FrameValue(const void *context, const Frame *frame);

typedef struct Attribution Attribution;

/* `models` are those behind `value`. NULL if they are, or if they have no rows. */
Attribution *attribution_create(const Config *site, const MonitorConfig *monitor, const ModelSet *models,
                                FrameValue *value, const void *context);
void attribution_destroy(Attribution *attribution);
DEFINE_AUTO(Attribution, attribution_destroy)

/* Why the frame's estimate differs from that of `levels`, one for each input, or with NULL from that of its product's
 * usual levels: [{"input", "effect", "level", "usual", "units", "with"}], the largest effect first. "with" names the
 * inputs that moved with it, and whose effect is included. Empty if `attribution` is NULL. */
json_t *attribution_causes(Attribution *attribution, const Frame *frame, const double *levels);

/* Gives some of those causes a member "lasting": its effect with the inputs at their slow means, counted the more the
 * further its own is out, and not at all within ordinary wander. */
void attribution_add_lasting(Attribution *attribution, const Frame *frame, const Shift *shift, json_t *causes);

/* The size of its effect, and more if what has lasted pushes the same way. */
double cause_rank(const json_t *cause);

/* Causes in two steps, so that shares can be averaged in between. See find_shares(). */
void attribution_shares(Attribution *attribution, const Frame *frame, const double *reference, double *shares);
json_t *attribution_list(Attribution *attribution, const double *shares, const double *levels, const double *usual);

/* Whether the models have seen the input vary, and found that it does nothing. The first answer is kept. */
bool attribution_ignores(Attribution *attribution, const Frame *frame, size_t input);

/* "s" for a time in a station; NULL if it has none. */
const char *input_units(const Config *site, const InputConfig *input);
