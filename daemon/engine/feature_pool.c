#include "daemon/engine/feature_pool.h"

#include <search.h>
#include <stddef.h>
#include <string.h>

struct FeaturePool {
    size_t references;
    void *arrays; /* a tsearch() tree */
};

typedef struct {
    size_t references, count;
    double features[];
} HeldArray;

static int compare_arrays(const void *left, const void *right) {
    const HeldArray *a = left, *b = right;
    return a->count != b->count ? (a->count > b->count) - (a->count < b->count)
                                : memcmp(a->features, b->features, a->count * sizeof(double));
}

FeaturePool *feature_pool_share(FeaturePool *pool) {
    pool = pool ? pool : NEW(FeaturePool, 1);
    pool->references++;
    return pool;
}

void feature_pool_release(FeaturePool *pool) {
    if (pool && --pool->references == 0)
        free(pool);
}

const double *feature_pool_hold(FeaturePool *pool, const double *features, size_t count) {
    HeldArray *offered = memory_zeroed(1, sizeof *offered + count * sizeof *features);
    offered->count = count;
    memcpy(offered->features, features, count * sizeof *features);
    HeldArray *held = *(HeldArray **)memory_check(tsearch(offered, &pool->arrays, compare_arrays));
    if (held != offered)
        free(offered);
    held->references++;
    return held->features;
}

void feature_pool_drop(FeaturePool *pool, const double *held) {
    HeldArray *array = held ? (void *)((char *)held - offsetof(HeldArray, features)) : NULL;
    if (!array || --array->references > 0)
        return;
    tdelete(array, &pool->arrays, compare_arrays);
    free(array);
}
