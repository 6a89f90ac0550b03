/* A hash table from names to indexes. It borrows the names. */
#pragma once

#include "base/memory.h"

typedef struct NameIndex NameIndex;

NameIndex *name_index_create(void);
void name_index_destroy(NameIndex *index);
DEFINE_AUTO(NameIndex, name_index_destroy)

/* NONE if the name is unknown. */
size_t name_index_find(const NameIndex *index, const char *name);

/* Adds the name, or replaces its value. */
void name_index_set(NameIndex *index, const char *name, size_t value);
