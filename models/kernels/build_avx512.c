#ifdef __x86_64__
#include "models/kernels/build.h"

DEFINE_KERNELS(avx512);
#endif
