/* Limited-memory BFGS, in double, for a function that is costly beside the method's own arithmetic. */
#pragma once

#include <stddef.h>

/* Returns the value and writes the gradient. An infinite value means that the step went too far. */
typedef double Objective(void *context, const double *point, double *gradient);

/* Moves `point` downhill, in at most so many evaluations. */
void minimize(Objective *objective, void *context, double *point, size_t size, size_t evaluations);
