/* Binary search in an ARRAY that is in rising order of a 64-bit member, such as a time or an id. */
#pragma once

#include "base/memory.h"

static inline size_t count_below(const void *items, size_t count, size_t size, size_t offset, int64_t key) {
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (*(const int64_t *)((const char *)items + middle * size + offset) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many items have a `member` below `key`, which is also the index of the first that has not. */
#define COUNT_BELOW(array, member, key)                                                                                \
    count_below((array).items, (array).count, sizeof *(array).items,                                                   \
                _Generic((array).items->member, int64_t                                                                \
                         : offsetof(__typeof__(*(array).items), member)),                                              \
                key)

/* The same for below or equal. */
#define COUNT_UP_TO(array, member, key) COUNT_BELOW(array, member, (key) + 1)
