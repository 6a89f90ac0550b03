#include "tests/support/uneven_mill.h"

#include <math.h>

#include "drivers/sim/process.h"
#include "tests/support/alert_log.h"

enum { PRODUCTS = 16, LATE_PRODUCTS = 3, GAUGES = 8, RECIPE_GAUGES = 3 };

/* The last is the one that no gauge sees. An effect is that of one deviation, as a share of the bond. */
static const struct {
    double effect;
    int hours;
} causes[GAUGES + 1] = {{0.05, 6},  {0.04, 3}, {0.03, 10}, {-0.03, 4}, {0.02, 40},
                        {0.02, 20}, {0, 8},    {0, 50},    {0.03, 60}};

struct UnevenMill {
    Random random;
    Wander wanders[GAUGES + 1];
    double offsets[PRODUCTS], recipes[PRODUCTS][GAUGES];
    size_t product;
    Time next_change, late_from;
    Fault new_resin;
};

static double limit_of(size_t product) {
    return 0.25 + 0.05 * (double)(product % 5);
}

static double volume_of(size_t product) {
    return product < PRODUCTS - LATE_PRODUCTS ? pow((double)product + 1, -1.2) : 0.15;
}

static double volume_of_first(size_t products) {
    double volume = 0;
    for (size_t i = 0; i < products; i++)
        volume += volume_of(i);
    return volume;
}

Config *uneven_mill_config(void) {
    AUTO_FREE char *yaml = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&yaml, &size));
    fputs("tags:\n", out);
    for (int i = 0; i < GAUGES; i++)
        fprintf(out, "  g%d: {period: 10min}\n", i);
    fputs("  recipe: {period: 10min}\nlines:\n  press1:\n    product: {tag: recipe}\n    products:\n", out);
    for (int i = 0; i < PRODUCTS; i++)
        fprintf(out, "      P%d: {codes: [%d]}\n", i, i + 1);
    fputs("monitors:\n  bond:\n    line: press1\n    target: lab\n    period: 10min\n"
          "    inputs: [g0, g1, g2, g3, g4, g5, g6, g7]\n    limits:\n      products:\n",
          out);
    for (size_t i = 0; i < PRODUCTS; i++)
        fprintf(out, "        P%zu: {low: %.2f}\n", i, limit_of(i));
    fclose(out);
    return config_from_text(yaml);
}

UnevenMill *uneven_mill_create(uint64_t seed, Time start) {
    UnevenMill *mill = NEW(UnevenMill, 1);
    *mill = (UnevenMill){.random = random_seeded(seed, 0), .next_change = start, .late_from = start + 30 * DAY};
    /* A wander steps by the minute, and these step once a period. */
    for (size_t i = 0; i <= GAUGES; i++)
        mill->wanders[i] = wander_start(&mill->random, 1, causes[i].hours * HOUR / (UNEVEN_PERIOD / SIM_STEP));
    for (size_t i = 0; i < PRODUCTS; i++) {
        mill->offsets[i] = 0.04 * random_normal(&mill->random);
        for (size_t k = 0; k < GAUGES; k++)
            mill->recipes[i][k] = k < RECIPE_GAUGES ? random_between(&mill->random, 70, 130) : 100;
    }
    mill->new_resin = (Fault){.from = start + duration_between(&mill->random, 20 * DAY, 50 * DAY),
                              .size = random_between(&mill->random, -0.08, 0.08)};
    return mill;
}

static void change_product(UnevenMill *mill, Time now) {
    double left =
        random_uniform(&mill->random) * volume_of_first(now < mill->late_from ? PRODUCTS - LATE_PRODUCTS : PRODUCTS);
    for (mill->product = 0; mill->product + 1 < PRODUCTS && left >= volume_of(mill->product); mill->product++)
        left -= volume_of(mill->product);
    mill->next_change = now + duration_between(&mill->random, 4 * HOUR, 14 * HOUR);
}

UnevenBoard feed_uneven_mill(Playback *playback, const Config *config, UnevenMill *mill, Time now) {
    if (now >= mill->next_change)
        change_product(mill, now);
    Sample samples[GAUGES + 1];
    double departure = mill->offsets[mill->product] + fault_level(mill->new_resin, now);
    for (size_t i = 0; i <= GAUGES; i++)
        departure += causes[i].effect * wander_step(&mill->wanders[i], &mill->random);
    const size_t first = config_find_tag(config, "g0");
    for (size_t i = 0; i < GAUGES; i++) {
        const double seen = mill->wanders[i].value + 0.1 * random_normal(&mill->random);
        samples[i] = (Sample){mill->recipes[mill->product][i] * (1 + 0.03 * seen), (uint32_t)(first + i), QUALITY_GOOD};
    }
    samples[GAUGES] = (Sample){(double)mill->product + 1, (uint32_t)config_find_tag(config, "recipe"), QUALITY_GOOD};
    playback_samples(playback, &(SampleBatch){.time = now, .samples = samples, .count = COUNT_OF(samples)});
    const double limit = limit_of(mill->product);
    return (UnevenBoard){1.27 * limit * exp(departure), limit, volume_of(mill->product) / volume_of_first(PRODUCTS)};
}
