#include "drivers/sim/lab.h"

#include <math.h>

const PropertyTest property_tests[PROPERTY_COUNT] = {
    [BOND] = {"internal_bond", "N/mm2", 0.001, 8, 0.1, 0.08, 1, 0},
    [BENDING] = {"bending_strength", "N/mm2", 0.1, 6, 0.08, 0.045, 2, HOUR},
    [SWELLING] = {"swelling", "%", 0.1, 8, 0.06, 0.04, 3, DAY},
    [DENSITY] = {"density", "kg/m3", 1, 6, 0.015, 0.008, 1, 0},
    [FORMALDEHYDE] = {"formaldehyde", "mg/100g", 0.01, 2, 0.03, 0.045, 4, 6 * HOUR},
};

SimulatedLab simulated_lab_start(uint64_t seed, Time start) {
    return (SimulatedLab){.bond = random_seeded(seed, 3),
                          .others = random_seeded(seed, 4),
                          .next_cut = start + 30 * MINUTE,
                          .last_bond_report = NO_TIME};
}

static double as_written(double value, const PropertyTest *test) {
    const double per_unit = rint(1 / test->resolution);
    return rint(value * per_unit) / per_unit;
}

/* Scatters specimens around the result's value, which stays their mean. */
static void break_specimens(Random *random, const PropertyTest *test, LabResult *result) {
    const double count = (double)test->specimens;
    double scatter[MAX_SPECIMENS], mean = 0, rest = count * result->value;
    for (size_t i = 0; i < test->specimens; i++) {
        scatter[i] = test->within * random_normal(random);
        mean += scatter[i] / count;
    }
    for (size_t i = 0; i < test->specimens; i++) {
        result->specimens[i] =
            as_written(i + 1 < test->specimens ? result->value * (1 + scatter[i] - mean) : rest, test);
        rest -= result->specimens[i];
    }
    result->specimen_count = test->specimens;
}

static void test_other_properties(SimulatedLab *lab, const Board *board, Duration delay, LabResult result) {
    for (result.monitor = BOND + 1; result.monitor < PROPERTY_COUNT; result.monitor++) {
        const PropertyTest *test = &property_tests[result.monitor];
        if (lab->boards % test->one_in)
            continue;
        result.value =
            as_written(board->properties[result.monitor] * (1 + test->noise * random_normal(&lab->others)), test);
        result.reported =
            result.sampled + test->conditioning + duration_between(&lab->others, delay * 3 / 4, delay * 5 / 4);
        break_specimens(&lab->others, test, &result);
        PUSH(lab->pending, result);
    }
}

void simulated_lab_visit(SimulatedLab *lab, const PressSettings *settings, const Board *board, Time now) {
    if (now < lab->next_cut)
        return;
    const Duration every = settings->lab_every ? settings->lab_every : 4 * HOUR;
    const Duration delay = settings->lab_delay ? settings->lab_delay : 2 * HOUR;
    LabResult result = {.monitor = BOND, .sampled = now, .specimen_count = 1, .standing = LAB_ACCEPTED};
    const Time tested = now + duration_between(&lab->bond, delay * 3 / 4, delay * 5 / 4);
    result.reported = lab->last_bond_report = MAX(tested, lab->last_bond_report);
    result.value = result.specimens[0] = as_written(
        board->properties[BOND] * (1 + property_tests[BOND].noise * random_normal(&lab->bond)), &property_tests[BOND]);
    snprintf(result.product, sizeof result.product, "%s", board->product->name);
    lab->next_cut = now + duration_between(&lab->bond, every * 3 / 4, every * 5 / 4);
    if (settings->all_properties) {
        snprintf(result.sample_id, sizeof result.sample_id, "B%05zu", lab->boards + 1);
        break_specimens(&lab->others, &property_tests[BOND], &result);
    }
    PUSH(lab->pending, result);
    if (settings->all_properties) {
        test_other_properties(lab, board, delay, result);
        lab_results_sort(&lab->pending);
    }
    lab->boards++;
}

bool simulated_lab_take(SimulatedLab *lab, Time now, LabResult *result) {
    LabResults *pending = &lab->pending;
    if (!pending->count || pending->items[0].reported > now)
        return false;
    *result = pending->items[0];
    memmove(pending->items, pending->items + 1, --pending->count * sizeof *result);
    return true;
}
