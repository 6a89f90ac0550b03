/* A lab monitor's reading of a ModelSet, whether a lesson made it or it is plain model files. */
#pragma once

#include "daemon/engine/lab/book.h"
#include "models/detectors/experience.h"
#include "models/soft_sensor/lesson.h"
#include "models/soft_sensor/soft_sensor.h"

typedef struct {
    double key;
    size_t row; /* NONE for a result that the lesson was offered and left out */
} LabSetKey;

typedef struct {
    ModelSet *models;
    Lags lags;
    Layout layout;
    Recipe *recipe;        /* NULL for plain models */
    Dataset *rows;         /* evidence: the models' own, or gathered from plain models */
    ARRAY(LabSetKey) keys; /* sorted */
} LabSet;

/* NULL if `models` is, or if it is not fit for this monitor. */
LabSet *lab_set_open(const MonitorConfig *config, const ModelSet *models);
void lab_set_destroy(LabSet *set);
DEFINE_AUTO(LabSet, lab_set_destroy)

/* NULL if the set has never met that result. */
const LabSetKey *lab_set_find(const LabSet *set, double key);

/* From the rows whose flag is set, or from all if there are no flags. NULL if too few are left. */
SoftSensor *lab_set_sensor(const LabSet *set, const bool *standing);

/* The conditions of its rows. NULL if they are too few to go by. */
Experience *lab_set_experience(const LabSet *set);

/* Builds those two for all rows, which takes time cubic in them, for the first calls to take. */
void lab_set_prepare(const MonitorConfig *config, ModelSet *models);

Lags lab_set_lags(const ModelSet *models);

/* Takes the lesson's rows. `offered` are the rows that it was given. */
ModelSet *lab_set_from_lesson(Lesson *lesson, const Lags *lags, const Dataset *offered);
const json_t *lab_set_recipe(const ModelSet *models);
