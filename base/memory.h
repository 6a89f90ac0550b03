/* Allocation, growing arrays and scope-bound cleanup. Running out of memory ends the process: sizes that come from
 * input are checked against a stated limit first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* An index that refers to nothing. */
#define NONE SIZE_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

void *memory_check(void *pointer) __attribute__((returns_nonnull));
void *memory_zeroed(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *memory_resize(void *pointer, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *source, size_t count, size_t size) __attribute__((malloc, returns_nonnull));

#define NEW(type, count) ((type *)memory_zeroed(count, sizeof(type)))
#define COPY(source, count) memory_copy(source, count, sizeof *(source))
#define RESIZE(pointer, count) ((pointer) = memory_resize(pointer, count, sizeof *(pointer)))

/* A growing array, empty when zeroed. Free its `items`. */
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

#define PUSH(array, ...)                                                                                               \
    do {                                                                                                               \
        if ((array).count == (array).capacity) {                                                                       \
            (array).capacity = (array).capacity * 2 + 8;                                                               \
            RESIZE((array).items, (array).capacity);                                                                   \
        }                                                                                                              \
        (array).items[(array).count] = (__VA_ARGS__);                                                                  \
        (array).count++;                                                                                               \
    } while (0)

/* Makes room for `more` items beyond an ARRAY's count. */
#define RESERVE(array, more)                                                                                           \
    do {                                                                                                               \
        if ((array).count + (more) >= (array).capacity) {                                                              \
            (array).capacity = MAX((array).capacity * 2, (array).count + (more) + 1);                                  \
            RESIZE((array).items, (array).capacity);                                                                   \
        }                                                                                                              \
    } while (0)

/* After DEFINE_AUTO(Thing, thing_destroy), `AUTO(Thing) thing = ...;` is a pointer destroyed at the end of its scope.
 */
#define DEFINE_AUTO(type, destroy)                                                                                     \
    __attribute__((unused)) static inline void auto_##type(type **pointer) {                                           \
        if (*pointer)                                                                                                  \
            destroy(*pointer);                                                                                         \
    }
#define AUTO(type) __attribute__((cleanup(auto_##type))) type *

/* Hands an AUTO or AUTO_FREE pointer on to a new owner. */
#define TAKE(pointer)                                                                                                  \
    __extension__({                                                                                                    \
        __typeof__(pointer) taken_ = (pointer);                                                                        \
        (pointer) = NULL;                                                                                              \
        taken_;                                                                                                        \
    })

static inline void auto_free(void *pointer) {
    free(*(void **)pointer);
}
#define AUTO_FREE __attribute__((cleanup(auto_free)))

void auto_close(const int *descriptor);
#define AUTO_CLOSE __attribute__((cleanup(auto_close)))

DEFINE_AUTO(FILE, fclose)
