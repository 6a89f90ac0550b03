/* Training rows with a known law, for tests of the Gaussian process and the ensemble. */
#pragma once

#include "models/training_rows.h"

/* The feature that the target depends on. */
enum { TELLING = 4 };

/* Each input has two windows. Feature 1 is nearly feature 0. The target is 10, plus tanh() of TELLING, a wave in time,
 * 1 for the second of two products, and noise of 0.05. Rows are 100 s apart, and reported after 50. */
TrainingRows *made_up_rows(size_t inputs, size_t count, uint64_t seed);
