/* What a lab monitor's soft sensor says of a frame, in the engine's terms. */
#pragma once

#include "daemon/engine/lab/set.h"

/* Fills in the value, the interval and the bias, and worsens the state and its reason where there is cause. */
void lab_answer_estimate(SoftSensor *sensor, const MonitorConfig *config, const Frame *frame, Occasion occasion,
                         Estimate *estimate);

double lab_answer_value(SoftSensor *sensor, const Frame *frame);

/* Adds "members" and "influences". */
void lab_answer_details(SoftSensor *sensor, const MonitorConfig *config, const Frame *frame, json_t *details);

json_t *lab_answer_explain(const MonitorConfig *config, const ModelSet *models, const Frame *frame);
