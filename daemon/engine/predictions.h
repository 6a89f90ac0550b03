/* Between a monitor's frames and its ensemble, for both kinds of monitor. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/engine/model_set.h"
#include "drivers/lab_result.h"

/* NO_PRODUCT for an empty name. */
ProductId product_named(const char *name);

/* It has no time and no product yet. */
Observation result_observation(RowKey key, const LabResult *result);

/* Sets its product and that product's limit. `product` is from result_product(). */
void observation_set_product(Observation *observation, const Config *site, size_t monitor, const char *product);

/* Gives the predictor each listed product's limit, from which it starts a product that has no result yet. */
void expect_products(Predictor *predictor, const MonitorConfig *config);

/* Whether the models may learn from a frame: it was traced, its line ran, and at least half of its inputs are known. */
bool frame_is_usable(Time time, LineState line, const double *features, size_t inputs);
size_t known_inputs(const double *features, size_t inputs);

ModelQuery frame_query(const Frame *frame);

/* Fills in the value, the interval and the bias. The state becomes no_data if too much of the model is missing. */
Prediction predict_frame(Predictor *predictor, const Frame *frame, DeviationEffort effort, Estimate *estimate);

/* Puts the text, which it takes, before the estimate's reason. */
void estimate_add_reason(Estimate *estimate, char *text);

/* [{"name", "weight", "estimate"}]; empty if `predictor` is NULL. */
json_t *frame_members(Predictor *predictor, const Frame *frame);

/* The value alone. It fits FrameValue, with a Predictor. */
double frame_value(const void *predictor, const Frame *frame);

/* For a measured target, adds those "members" and "influences": [{"input", "effect"}] against the means of the
 * baseline, the largest first. An input that is missing has no influence. */
void add_prediction_details(Predictor *predictor, const MonitorConfig *config, const Frame *frame, json_t *details);

/* What a set that has observed nothing says of each frame of a job, or NaN. Free them. */
double *predict_frames(const MonitorConfig *config, const ModelSet *set, const FrameJob *job);
