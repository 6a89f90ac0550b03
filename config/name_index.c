#include "config/name_index.h"

#include <string.h>
#include <xxhash.h>

typedef struct {
    const char *name;
    uint32_t hash, value;
} Slot;

struct NameIndex {
    Slot *slots;
    size_t count, capacity; /* a power of two, and never more than four fifths full */
};

NameIndex *name_index_create(void) {
    NameIndex *index = NEW(NameIndex, 1);
    index->capacity = 32;
    index->slots = NEW(Slot, index->capacity);
    return index;
}

void name_index_destroy(NameIndex *index) {
    if (!index)
        return;
    free(index->slots);
    free(index);
}

static uint32_t hash_of(const char *name) {
    return (uint32_t)XXH3_64bits(name, strlen(name));
}

static Slot *slot_for(const NameIndex *index, const char *name, uint32_t hash) {
    for (size_t at = hash;; at++) {
        Slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->name || (slot->hash == hash && strcmp(slot->name, name) == 0))
            return slot;
    }
}

static void grow(NameIndex *index) {
    AUTO_FREE Slot *old = index->slots;
    const size_t old_capacity = index->capacity;
    index->capacity *= 2;
    index->slots = NEW(Slot, index->capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].name)
            *slot_for(index, old[i].name, old[i].hash) = old[i];
}

size_t name_index_find(const NameIndex *index, const char *name) {
    const Slot *slot = slot_for(index, name, hash_of(name));
    return slot->name ? slot->value : NONE;
}

void name_index_set(NameIndex *index, const char *name, size_t value) {
    if (5 * (index->count + 1) > 4 * index->capacity)
        grow(index);
    const uint32_t hash = hash_of(name);
    Slot *slot = slot_for(index, name, hash);
    index->count += !slot->name;
    *slot = (Slot){name, hash, (uint32_t)value};
}
