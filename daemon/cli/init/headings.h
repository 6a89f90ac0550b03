/* What a column's heading says: a name, its units, and words that hint at its role. */
#pragma once

#include "config/arena.h"
#include "config/name_index.h"

#define WORDS_FOR_PRODUCT                                                                                              \
    "product|grade|recipe|article|item|material|sku|produkt|sorte|rezept|rezeptur|artikel|receptura|produit|producto"
#define WORDS_FOR_ORDER "order|auftrag|auftragsnummer|zlecenie|ordre|orden"
#define WORDS_FOR_STACK "stack|stapel|stapelnummer|pack|bundle|pakiet"

typedef struct {
    char *label; /* "Glue flow" of "Glue flow [L/min]" */
    char *units; /* or NULL */
} Label;

Label heading_label(Arena *arena, const char *heading);

/* Whether one of the heading's words is among `words`, as for is_one_of(). "LineSpeed2" has "line" and "speed". */
bool heading_has(const char *heading, const char *words);

/* The heading's other words, in lower case and joined by underscores. */
char *heading_without(Arena *arena, const char *heading, const char *words);

/* Whether a config and its formulas can use the text as a name just as it is. */
bool is_plain_name(const char *text);

/* A name for the label that `taken` did not have, and now has. */
const char *name_for(Arena *arena, const char *label, NameIndex *taken);
