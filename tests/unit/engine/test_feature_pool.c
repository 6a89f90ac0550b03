#include "daemon/engine/feature_pool.h"

#include <math.h>

#include "tests/support/testing.h"

TEST(equal_arrays_are_held_once_until_the_last_user_drops_them) {
    FeaturePool *pool = feature_pool_share(NULL), *twin = feature_pool_share(pool);
    const double features[] = {1, NAN, 3}, others[] = {1, NAN, 4};
    const double *first = feature_pool_hold(pool, features, 3), *second = feature_pool_hold(twin, features, 3);
    const double *shorter = feature_pool_hold(pool, features, 2), *other = feature_pool_hold(pool, others, 3);
    assert_ptr_equal(first, second);
    assert_ptr_not_equal(first, shorter);
    assert_memory_equal(other, others, sizeof others);
    feature_pool_drop(pool, first);
    feature_pool_drop(pool, shorter);
    feature_pool_drop(pool, other);
    feature_pool_release(pool);
    assert_memory_equal(second, features, sizeof features);
    feature_pool_drop(twin, second);
    feature_pool_release(twin);
}

RUN_TESTS(CASE(equal_arrays_are_held_once_until_the_last_user_drops_them))
