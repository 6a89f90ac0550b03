/* YAML as a tree of texts, with aliases and `<<` merges worked in. No value has a type until its key gives it one. */
#pragma once

#include "config/arena.h"
#include "config/mistakes.h"

typedef enum { NODE_EMPTY, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node {
    Place place;
    NodeKind kind : 2;
    uint32_t count : 30; /* of a list's items or a map's pairs; otherwise 0 */
    union {
        const char *text;
        const struct Node *items; /* in a map each key is followed by its value */
    };
} Node;

enum { MAX_NODE_COUNT = (1 << 30) - 1 };

/* The tree lives in `arena`. NULL if the text is not YAML, or is past a limit. */
const Node *document_parse(const char *yaml, size_t size, Arena *arena, Mistakes *mistakes);

/* How many values it would take written out, long texts counting as several. It takes as many steps. */
size_t node_weight(const Node *node);

/* The line of the byte at `offset`. */
Place document_place(const char *yaml, size_t offset);

/* A map's keys are always texts. */
static inline const Node *node_key(const Node *map, size_t pair) {
    return &map->items[2 * pair];
}

static inline const Node *node_value(const Node *map, size_t pair) {
    return &map->items[2 * pair + 1];
}

/* NULL if the key is missing, or if `map` is NULL or no map. */
const Node *node_get(const Node *map, const char *key);

/* The pairs of `first`, then those of `second` whose keys are new. What is not a map adds nothing. */
const Node *node_merge(const Node *first, const Node *second, Arena *arena);
