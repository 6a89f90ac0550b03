/* Between a monitor's frames and its ensemble, for both kinds of monitor. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/engine/model_set.h"

/* NO_PRODUCT for an empty name. */
ProductId product_named(const char *name);

ModelQuery frame_query(const Frame *frame);

/* Fills in the value, the interval and the bias. The state becomes no_data if too much of the model is missing. */
Prediction predict_frame(Predictor *predictor, const Frame *frame, DeviationEffort effort, Estimate *estimate);

/* Puts the text, which it takes, before the estimate's reason. */
void estimate_add_reason(Estimate *estimate, char *text);

/* Adds "members", [{"name", "weight", "estimate"}], and "influences", [{"input", "effect"}] with the largest first. An
 * input that is missing has no influence. Both are empty if `predictor` is NULL. */
void add_prediction_details(Predictor *predictor, const MonitorConfig *config, const Frame *frame, json_t *details);

/* Those two members as an object, from a set that has observed nothing. The frame must have the set's lags. */
json_t *explain_frame(const MonitorConfig *config, const ModelSet *set, const Frame *frame);

/* What such a set says of each frame of a job, or NaN. Free them. */
double *predict_frames(const MonitorConfig *config, const ModelSet *set, const FrameJob *job);
