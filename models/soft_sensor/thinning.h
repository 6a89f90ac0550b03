/* Bounds a training set, keeping what is recent and what is rare rather than many copies of steady running. */
#pragma once

#include "models/soft_sensor/evidence.h"

/* At most `most` of the rows, in their order: the newest, some of every product, and then the older rows that are
 * least like those kept, judged by the first `inputs` features. */
Dataset *thin_rows(const Dataset *rows, size_t inputs, size_t most);
