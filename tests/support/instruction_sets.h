#pragma once

#include "models/kernels/kernels.h"

/* Runs the statement once with each set of kernels that this processor has, and leaves the widest in use. */
#define FOR_EACH_INSTRUCTION_SET                                                                                       \
    for (size_t set = 0; kernels_supported(set) && (kernels_use(kernels_supported(set)), true); set++)
