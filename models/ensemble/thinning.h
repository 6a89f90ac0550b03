/* Bounds a training set, keeping what is rare rather than many copies of steady running. */
#pragma once

#include "models/ensemble/ensemble.h"

/* At most `most` of the rows, in their order: those that are flagged in `kept`, and then those least like the ones kept
 * so far. The first `reference` rows set the scale of distances. The flags are updated. */
TrainingRows *thin_rows(const Ensemble *ensemble, const TrainingRows *rows, size_t reference, size_t most, bool *kept);

/* Flags the newest three quarters of `most` rows and, while there is room, up to 12 rows of each product. */
void keep_newest_and_each_product(const TrainingRows *rows, size_t most, bool *kept);

/* Of the flags from `first` to `end` that are set, leaves `most`, evenly spaced. */
void keep_evenly(bool *kept, size_t first, size_t end, size_t most);
