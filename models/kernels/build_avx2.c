#ifdef __x86_64__
#include "models/kernels/build.h"

DEFINE_KERNELS(avx2);
#endif
