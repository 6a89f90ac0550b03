#include "drivers/modbus/agreement.h"

#include <math.h>

typedef struct {
    double value;
    uint64_t first, last; /* the requests that have shown this value */
    uint16_t changes;     /* a bit for each of the latest readings */
    uint8_t readings;     /* how many of those bits count */
} Run;

struct Agreement {
    const PollPlan *plan;
    Run *runs; /* for each point */
    IndexList laggards, unsettled;
};

Agreement *agreement_create(const PollPlan *plan) {
    if (!plan->formulas.count)
        return NULL;
    Agreement *agreement = NEW(Agreement, 1);
    agreement->plan = plan;
    agreement->runs = NEW(Run, plan->points.count);
    for (size_t i = 0; i < plan->points.count; i++)
        agreement->runs[i].value = NAN;
    return agreement;
}

void agreement_destroy(Agreement *agreement) {
    if (!agreement)
        return;
    free(agreement->runs);
    free(agreement->laggards.items);
    free(agreement->unsettled.items);
    free(agreement);
}

void agreement_note(Agreement *agreement, size_t point, double value, uint64_t request) {
    Run *run = &agreement->runs[point];
    const bool changed = value != run->value;
    if (!isnan(value) && !isnan(run->value)) {
        run->changes = (uint16_t)(run->changes << 1 | changed);
        run->readings = (uint8_t)MIN(run->readings + 1, 16);
    }
    run->first = changed ? request : run->first;
    run->last = request;
    run->value = value;
}

/* Undeclared, it must look like a scale register: a plain whole number that mostly reads the same. */
static bool is_steady(const Agreement *agreement, Operand operand) {
    const Point *point = &agreement->plan->points.items[operand.point];
    const Run *run = &agreement->runs[operand.point];
    return operand.declared_steady ||
           (point->type < TYPE_FLOAT32 && point->scale == 1 && point->bit < 0 && !table_holds_bits(point->table) &&
            2 * __builtin_popcount(run->changes) <= run->readings + 1);
}

static bool is_current(const Run *run, uint64_t since) {
    return run->last >= since && !isnan(run->value);
}

static void judge_group(Agreement *agreement, const FormulaGroup *group, uint64_t since) {
    uint64_t newest = 0, newest_steady = 0, oldest = UINT64_MAX;
    for (const Operand *operand = group->operands; operand < group->operands + group->count; operand++) {
        const Run *run = &agreement->runs[operand->point];
        if (!is_current(run, since))
            continue;
        newest = MAX(newest, run->first);
        oldest = MIN(oldest, run->last);
        newest_steady = is_steady(agreement, *operand) ? MAX(newest_steady, run->first) : newest_steady;
    }
    for (const Operand *operand = group->operands; operand < group->operands + group->count; operand++) {
        const Run *run = &agreement->runs[operand->point];
        const bool steady = is_steady(agreement, *operand), lags = run->last < (steady ? newest : newest_steady);
        if (is_current(run, since) && lags)
            PUSH(agreement->laggards, operand->point);
        if (is_current(run, since) && steady && (lags || run->first > oldest))
            PUSH(agreement->unsettled, operand->point);
    }
}

static void judge(Agreement *agreement, uint64_t since) {
    agreement->laggards.count = agreement->unsettled.count = 0;
    for (size_t i = 0; i < agreement->plan->formulas.count; i++)
        judge_group(agreement, &agreement->plan->formulas.items[i], since);
}

const IndexList *agreement_laggards(Agreement *agreement, uint64_t since) {
    judge(agreement, since);
    return &agreement->laggards;
}

const IndexList *agreement_unsettled(Agreement *agreement, uint64_t since) {
    judge(agreement, since);
    return &agreement->unsettled;
}
