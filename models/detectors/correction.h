/* A ridge regression on what a fixed model leaves unexplained: lags, and slopes beyond the conditions of its period.
 *
 * It is fitted to departures from the mean of the last days, so it learns from changes of load and weather, and next to
 * nothing from a step or a creep of the target. Over the model's period it is zero on average, whatever it learns. */
#pragma once

#include "models/detectors/lag_means.h"
#include "models/training_rows.h"

typedef struct Correction Correction;

/* With no slopes yet. The rows, which are from the period, give each input's centre and unit. `prior` is the ridge: the
 * slopes start as if that much running had shown them to be zero. */
Correction *correction_create(const TrainingRows *rows, Duration prior);
Correction *correction_copy(const Correction *correction);
DEFINE_AUTO(Correction, free)

size_t correction_inputs(const Correction *correction);

/* A case is the regression's terms and then the residual. */
size_t correction_case_size(const Correction *correction);

/* Writes the terms, for a model's value at these inputs. Without `lags` the machine has run steadily at them. */
void correction_terms(const Correction *correction, const double *inputs, double expected, const LagMeans *lags,
                      double *terms);

/* To be added to the model's value. */
double correction_value(const Correction *correction, const double *terms);

/* The mean case of that much running. It changes no value until correction_solve(). */
void correction_add(Correction *correction, const double *mean_case, Duration length, bool in_period);
void correction_solve(Correction *correction);

/* How far the target has stood from the corrected value over the last month or so of the cases. */
double correction_level(const Correction *correction);

/* The same at the last case, if it changes steadily. */
double correction_present_level(const Correction *correction);

/* From one case to another: the change of each input, of the model's value and of the correction, how far the first
 * case stood from the level, and the change of the residual. All are in units of their spread over the period, and it
 * returns the target's. */
size_t correction_change_count(const Correction *correction);
double correction_changes(const Correction *correction, const double *from, const double *to, double *changes);

json_t *correction_to_json(const Correction *correction);
Correction *correction_from_json(const json_t *json); /* NULL if it is unsound */
