/* Arrays of features, each held once however many use it: a board's properties have the same frame. For one thread. */
#pragma once

#include "base/memory.h"

typedef struct FeaturePool FeaturePool;

/* Another reference to `pool`, or a new pool if it is NULL. Its arrays must be dropped before its last release. */
FeaturePool *feature_pool_share(FeaturePool *pool);
void feature_pool_release(FeaturePool *pool);

/* A copy that lasts until it is dropped. Equal arrays have the same address. */
const double *feature_pool_hold(FeaturePool *pool, const double *features, size_t count);

/* `held` may be NULL. */
void feature_pool_drop(FeaturePool *pool, const double *held);
