#include "config/arena.h"

#include <string.h>

enum { ALIGNMENT = 8, FIRST_BLOCK = 4096, LARGEST_BLOCK = 1 << 20 };

struct Arena {
    ARRAY(char *) blocks;
    char *next;
    size_t room, block_size;
};

Arena *arena_create(void) {
    Arena *arena = NEW(Arena, 1);
    arena->block_size = FIRST_BLOCK;
    return arena;
}

void arena_destroy(Arena *arena) {
    if (!arena)
        return;
    for (size_t i = 0; i < arena->blocks.count; i++)
        free(arena->blocks.items[i]);
    free(arena->blocks.items);
    free(arena);
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    const size_t bytes = (MAX(count * size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > arena->room) {
        arena->room = MAX(bytes, arena->block_size);
        arena->next = NEW(char, arena->room);
        arena->block_size = MIN(arena->block_size * 2, LARGEST_BLOCK);
        PUSH(arena->blocks, arena->next);
    }
    void *start = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return start;
}

void *arena_copy(Arena *arena, const void *source, size_t count, size_t size) {
    void *copy = arena_allocate(arena, count, size);
    return count ? memcpy(copy, source, count * size) : copy;
}

char *arena_text(Arena *arena, const char *text) {
    return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}
