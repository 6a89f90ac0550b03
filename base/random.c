#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Steele, Lea and Flood's SplitMix64. */
uint64_t random_bits(Random *random) {
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

Random random_seeded(uint64_t seed, uint64_t stream) {
    Random random = {seed};
    random.state = random_bits(&random) ^ stream;
    random.state = random_bits(&random);
    return random;
}

double random_uniform(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

double random_between(Random *random, double low, double high) {
    return low + (high - low) * random_uniform(random);
}

double random_normal(Random *random) {
    const double radius = sqrt(-2 * log(1 - random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

size_t random_below(Random *random, size_t bound) {
    return (size_t)(random_uniform(random) * (double)bound);
}

void random_shuffle(Random *random, size_t *items, size_t count) {
    for (; count > 1; count--) {
        const size_t chosen = random_below(random, count), item = items[chosen];
        items[chosen] = items[count - 1];
        items[count - 1] = item;
    }
}

void random_secret(void *bytes, size_t size) {
    if (getentropy(bytes, size) != 0)
        abort();
}
