#include "models/kernels/kernels.h"

#include <stdatomic.h>

#include "base/text.h"

/* A fact about the processor, so it belongs to the whole process. */
static _Atomic(const Kernels *) in_use;

const Kernels *kernels_supported(size_t index) {
#ifdef __x86_64__
    if (index == 1 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &kernels_avx2;
    if (index == 2 && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &kernels_avx512;
#endif
    return index == 0 ? &kernels_baseline : NULL;
}

void kernels_use(const Kernels *chosen) {
    atomic_store_explicit(&in_use, chosen, memory_order_relaxed);
}

const Kernels *kernels(void) {
    const Kernels *chosen = atomic_load_explicit(&in_use, memory_order_relaxed);
    if (chosen)
        return chosen;
    const char *widest = getenv("MILLWATCH_KERNELS");
    chosen = &kernels_baseline;
    for (size_t next = 1; kernels_supported(next) && !text_equal(chosen->name, widest); next++)
        chosen = kernels_supported(next);
    kernels_use(chosen);
    return chosen;
}

float *floats_unset(size_t count) {
    return memory_check(aligned_alloc(PADDING * sizeof(float), padded(MAX(count, 1)) * sizeof(float)));
}

float *floats_zeroed(size_t count) {
    return memset(floats_unset(count), 0, padded(count) * sizeof(float));
}

FloatColumns float_columns_create(size_t rows, size_t count) {
    /* An odd number of cache lines keeps the columns from all falling into one set of the cache. */
    const size_t stride = padded(rows) | PADDING;
    return (FloatColumns){.values = floats_zeroed(stride * count), .rows = rows, .count = count, .stride = stride};
}
