/* Seeded random numbers, the same on every machine. Not for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

/* Streams of one seed are independent, so work can be split between threads without changing its result. */
Random random_seeded(uint64_t seed, uint64_t stream);

uint64_t random_bits(Random *random);
double random_uniform(Random *random); /* in [0, 1) */
double random_between(Random *random, double low, double high);
double random_normal(Random *random);
size_t random_below(Random *random, size_t bound);
void random_shuffle(Random *random, size_t *items, size_t count);

/* The exception: bytes from the kernel that nobody can guess. At most 256. */
void random_secret(void *bytes, size_t size);
