/* A method with its hyper-parameters: what a search chooses, and all that a refit needs. */
#pragma once

#include <stddef.h>

typedef enum { METHOD_SVR, METHOD_NN, METHOD_RIDGE, METHOD_AUTO } Method;

enum { MAX_HIDDEN = 64 };

/* All apply to scaled inputs and targets. A method reads only its own. */
typedef struct {
    Method method;            /* never METHOD_AUTO */
    double c, gamma, epsilon; /* SVR; the kernel is exp(-gamma * squared distance) */
    size_t hidden;            /* network: tanh neurons */
    double decay;             /* network: minimises squared errors + decay * squared weights, both summed */
    double penalty;           /* ridge: minimises squared errors + penalty * squared coefficients, both summed */
} Tuning;

/* "svr", "nn", "ridge" or "auto". */
const char *method_name(Method method);
