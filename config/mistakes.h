/* What is wrong with a config, gathered so that it can all be told at once. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    uint32_t line : 21; /* from 1 */
    uint32_t file : 11; /* 0 for the config itself */
} Place;

enum { MAX_FILES = 1 << 11, LAST_LINE = (1 << 21) - 1 };

typedef struct Mistakes Mistakes;

Mistakes *mistakes_create(const char *path);
void mistakes_destroy(Mistakes *mistakes);
DEFINE_AUTO(Mistakes, mistakes_destroy)

/* The number by which a Place refers to another file. There is room for MAX_FILES in all. */
unsigned mistakes_add_file(Mistakes *mistakes, const char *path);
const char *mistakes_file(const Mistakes *mistakes, Place place);
Place place_at(unsigned file, size_t line);

/* One that was already told, as in a template that many lines use, is left out. */
void mistakes_add(Mistakes *mistakes, Place place, const char *format, ...) PRINTF_LIKE(3);

/* Counts repeats too, so it shows whether a step went wrong. */
size_t mistakes_count(const Mistakes *mistakes);

/* A line for each, in the order of the files' lines. Free it. */
char *mistakes_text(Mistakes *mistakes);

/* The names that were allowed where `written` stands. Start with {.written = name}, and offer each. */
typedef struct {
    const char *written, *nearest;
    size_t distance, count;
    char list[400];
} Alternatives;

void alternatives_offer(Alternatives *alternatives, const char *name);

/* "did you mean 'x'?", or else "the PLURAL are a, b, c". The text lives in `alternatives`. */
const char *alternatives_text(Alternatives *alternatives, const char *plural);
