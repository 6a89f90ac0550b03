/* Many small allocations that are freed together. */
#pragma once

#include "base/memory.h"

typedef struct Arena Arena;

Arena *arena_create(void);
void arena_destroy(Arena *arena);
DEFINE_AUTO(Arena, arena_destroy)

/* Zeroed. */
void *arena_allocate(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *source, size_t count, size_t size);

/* NULL for NULL. */
char *arena_text(Arena *arena, const char *text);

/* Gives an ARRAY room for `most` items; PUSH must not go past that. */
#define ARENA_RESERVE(arena, array, most)                                                                              \
    do {                                                                                                               \
        (array).count = 0;                                                                                             \
        (array).capacity = (most);                                                                                     \
        (array).items = arena_allocate(arena, (array).capacity, sizeof *(array).items);                                \
    } while (0)
