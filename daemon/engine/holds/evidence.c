#include "daemon/engine/holds/evidence.h"

#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/lab/sample_product.h"
#include "models/detectors/risk.h"
#include "models/statistics.h"

/* One test in fifty is taken to meet a fault that the sensors miss, which scatters four times as widely as usual. */
static const double FAULT_PRIOR = 0.02, FAULT_SPREAD = 4;

/* Where no other test bounds it, such a fault is looked for this far from the test. */
#define LONGEST_FAULT DAY

void evidence_clear(Evidence *evidence) {
    free(evidence->tests.items);
    free(evidence->telling.items);
    free(evidence->own_share);
}

void evidence_enter(Evidence *evidence, size_t property, const LabResult *result, Time made) {
    const double deviation = result->specimen_count > 1 ? deviation_of(result->specimens, result->specimen_count) : NAN;
    BoardTest entered = {.id = result->id,
                         .property = property,
                         .made = made,
                         .value = result->value,
                         .scatter = deviation * deviation / (double)MAX(result->specimen_count, 1),
                         .accepted = result->standing == LAB_ACCEPTED};
    snprintf(entered.product, sizeof entered.product, "%s", result->product);
    snprintf(entered.sample_id, sizeof entered.sample_id, "%s", result->sample_id);
    /* One that no longer stands has no value, but stays: its correction must not hold released board again. */
    if (result->standing > LAB_HELD)
        entered.value = NAN;
    for (BoardTest *test = evidence->tests.items; test < evidence->tests.items + evidence->tests.count; test++) {
        if (test->id == result->replaces && llabs(test->made - made) < 5 * MINUTE)
            entered.acted_on |= test->acted_on;
        if (test->id == result->id) {
            entered.acted_on |= test->acted_on;
            *test = entered;
            return;
        }
    }
    PUSH(evidence->tests, entered);
}

bool evidence_take_product(Evidence *evidence, const Monitor *monitor, int64_t id, const char *product) {
    for (BoardTest *test = evidence->tests.items; test < evidence->tests.items + evidence->tests.count; test++) {
        if (test->id != id || !*product || text_equal(test->product, product) ||
            product_listed(monitor->site, monitor->index, test->product))
            continue;
        snprintf(test->product, sizeof test->product, "%s", product);
        return true;
    }
    return false;
}

static double chance_of_fault(double deviations) {
    const double usual =
        (1 - FAULT_PRIOR) * exp(-deviations * deviations / 2 * (1 - 1 / (FAULT_SPREAD * FAULT_SPREAD)));
    return FAULT_PRIOR / (FAULT_PRIOR + FAULT_SPREAD * usual);
}

static void bound_by_neighbours(const Evidence *evidence, BoardTest *test) {
    test->previous = test->made - LONGEST_FAULT;
    test->next = test->made + LONGEST_FAULT;
    for (const BoardTest *other = evidence->tests.items; other < evidence->tests.items + evidence->tests.count;
         other++) {
        if (other->property != test->property || !other->accepted)
            continue;
        if (other->made < test->made)
            test->previous = MAX(test->previous, other->made);
        if (other->made > test->made)
            test->next = MIN(test->next, other->made);
    }
}

/* Returns the variance that the test was expected to have, or NaN. */
static double weigh_test(const Production *production, BoardTest *test) {
    const Slice *slice = production_at(production, test->made);
    const SliceEstimate *said = slice ? &slice->properties[test->property] : &(SliceEstimate){NAN, NAN, .last = NAN};
    const Monitor *monitor = production->properties.items[test->property];
    const char *listed = product_listed(monitor->site, monitor->index, test->product);
    /* The product of unwatched board is only another test's. */
    if (listed || (slice && *slice->product && slice->last_tick != NO_TIME))
        snprintf(test->product, sizeof test->product, "%s", listed ? listed : slice->product);
    test->limits = config_limits(monitor->config, test->product);
    test->failed = !isnan(test->value) && !lab_passes(test->value, test->limits);
    test->reach = production->line->holds.next_to_a_test;
    test->expected = said->value;
    const double deviations = (test->value - said->value) / said->deviation;
    test->fault = !test->accepted ? 0 : isfinite(deviations) ? chance_of_fault(deviations) : test->failed;
    return said->deviation * said->deviation;
}

void evidence_weigh(Evidence *evidence, const Production *production, Time now) {
    const size_t properties = production->properties.count;
    AUTO_FREE double *scatter = NEW(double, properties), *variance = NEW(double, properties);
    size_t kept = 0;
    for (size_t i = 0; i < evidence->tests.count; i++)
        if (evidence->tests.items[i].made >= now - PRODUCTION_MEMORY)
            evidence->tests.items[kept++] = evidence->tests.items[i];
    evidence->tests.count = kept;
    evidence->telling.count = 0;
    for (size_t i = 0; i < kept; i++) {
        BoardTest *test = &evidence->tests.items[i];
        const double expected = weigh_test(production, test);
        if (test->accepted && isfinite(test->scatter + expected)) {
            scatter[test->property] += fmin(test->scatter, expected);
            variance[test->property] += expected;
        }
        if (test->failed || test->fault > FAULT_PRIOR) {
            bound_by_neighbours(evidence, test);
            PUSH(evidence->telling, i);
        }
    }
    RESIZE(evidence->own_share, properties);
    /* Nothing tells how the rest divides between the one board and its neighbours, so each gets half. */
    for (size_t i = 0; i < properties; i++)
        evidence->own_share[i] = (1 - (variance[i] > 0 ? scatter[i] / variance[i] : 0)) / 2;
}

static double chance_past(double value, double deviation, Range limits) {
    const double reach = NORMAL_95TH_PERCENTILE * deviation;
    return isnan(value) ? 0 : limit_risk(value, value - reach, value + reach, limits.low, limits.high);
}

double evidence_estimate_risk(const Evidence *evidence, const Slice *slice, size_t property) {
    const SliceEstimate *said = &slice->properties[property];
    return chance_past(said->value + said->shift,
                       said->deviation * said->narrowing * sqrt(evidence->own_share[property]), said->limits);
}

bool test_is_next_to(const BoardTest *test, const Slice *slice) {
    const bool tested = slice->from <= test->made && test->made < slice->to;
    return tested || (slice->to > test->made - test->reach && slice->from < test->made + test->reach &&
                      (!*slice->product || text_equal(slice->product, test->product)));
}

double test_risk(const BoardTest *test, const Slice *slice) {
    if (test->failed && test_is_next_to(test, slice))
        return 1;
    /* A fault is as likely to have begun or ended at any time between this test and its neighbour. */
    const Time middle = slice->from + (slice->to - slice->from) / 2;
    const Time bound = middle < test->made ? test->previous : test->next;
    const double reached = (double)(bound - middle) / (double)(bound - test->made);
    const SliceEstimate *said = &slice->properties[test->property];
    if (reached <= 0 || (isinf(said->limits.low) && isinf(said->limits.high)))
        return 0;
    if (isnan(said->value) || isnan(test->expected))
        return test->fault * reached * test->failed;
    const double scale = said->value > 0 && test->expected > 0 ? said->value / test->expected : 1;
    return test->fault * reached *
           chance_past(said->value + scale * (test->value - test->expected), said->deviation, said->limits);
}

void evidence_judge(const Evidence *evidence, const Production *production, Slice *slice) {
    slice->risk = 0;
    for (size_t property = 0; property < production->properties.count; property++) {
        double risk = evidence_estimate_risk(evidence, slice, property);
        for (size_t i = 0; i < evidence->telling.count; i++) {
            const BoardTest *test = &evidence->tests.items[evidence->telling.items[i]];
            if (test->property == property)
                risk += (1 - risk) * test_risk(test, slice);
        }
        if (risk > slice->risk) {
            slice->risk = risk;
            slice->riskiest = property;
        }
    }
}
