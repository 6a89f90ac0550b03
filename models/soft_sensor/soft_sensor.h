/* Trained models at work: their blend, its bias and its interval, kept up to date with each lab result. */
#pragma once

#include "models/model.h"
#include "models/soft_sensor/recipe.h"

typedef struct {
    Layout layout;
    const Recipe *recipe; /* NULL for plain models, which get one level of bias and no offsets */
    Model *const *members;
    size_t member_count;
    const Dataset *rows; /* evidence, which also names the features. Only with plain models may there be none in it */
} SensorParts;

typedef struct SoftSensor SoftSensor;

/* Nothing is borrowed. */
SoftSensor *soft_sensor_create(const SensorParts *parts);
void soft_sensor_destroy(SoftSensor *sensor);
DEFINE_AUTO(SoftSensor, soft_sensor_destroy)

typedef struct {
    double value;     /* NaN if what is missing carries most of the model */
    double low, high; /* a 90% interval for the next result; NaN until it is calibrated */
    double bias;
    size_t stranger;  /* an input that is far from the training rows, or NONE */
    bool new_product; /* others are known, and this one is not */
} Reading;

/* A tick may reuse some of the last one's work; a question leaves no trace. */
typedef enum { AT_A_TICK, FOR_A_QUESTION } Occasion;

/* The features may have holes. */
Reading soft_sensor_read(SoftSensor *sensor, const Material *material, Occasion occasion);

/* The value alone, to within a small part of the interval, at a quarter of the cost. */
double soft_sensor_value(SoftSensor *sensor, const Material *material);

/* Writes into `result` what the sensor would have said when the material was made, and then learns from it. */
void soft_sensor_learn(SoftSensor *sensor, const double *features, Verified *result);

/* For each input: how far the estimate is from what it would be with that input at its usual level. */
void soft_sensor_effects(SoftSensor *sensor, const Material *material, double *effects);

size_t soft_sensor_results_to_calibrate(const SoftSensor *sensor);

/* The estimates that are blended, as [{"name", "weight", "estimate"}]. */
json_t *soft_sensor_voices(SoftSensor *sensor, const Material *material);
