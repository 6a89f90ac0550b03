#include "models/kernels/build.h"

DEFINE_KERNELS(baseline);
