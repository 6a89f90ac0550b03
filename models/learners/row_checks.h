/* Whether rows can be trained on. */
#pragma once

#include "models/train.h"

/* Refuses rows that no model could be fitted to, naming the cause. */
Status check_training_rows(const Dataset *rows, size_t least_rows, Error *error);

/* Marks the inputs that vary and have a weight, and refuses if there is none. Free the marks either way. */
Status usable_inputs(const Dataset *rows, const TrainSettings *settings, bool **usable, Error *error);

/* A copy of one row from each of so many stretches, in their order. A column's lowest or highest row is added where it
 * would more than double the range of those, so that what varies in the table varies in the copy, and both are scaled
 * alike. */
Dataset *spread_rows(const Dataset *rows, size_t stretches);
