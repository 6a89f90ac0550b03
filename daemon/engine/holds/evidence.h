/* The chance that a slice of board is past a limit, from its estimates and the lab's tests around it. docs/holds.md
 * gives the reasoning. */
#pragma once

#include "daemon/engine/holds/production.h"

typedef struct {
    int64_t id;
    size_t property;
    Time made; /* on the slices' clock */
    double value;
    double scatter; /* the variance of that mean, by its specimens; NaN for a single one */
    bool accepted;  /* otherwise it awaits review */
    bool acted_on;  /* its failure has placed its hold */
    char product[PRODUCT_SIZE], sample_id[64];

    /* evidence_weigh() fills in the rest. */
    Range limits;
    bool failed;
    Duration reach;      /* a failure holds its product for this long either way */
    double expected;     /* the live estimate of its board, or NaN */
    double fault;        /* the chance that it shows a fault which the sensors missed */
    Time previous, next; /* the tests around it, which bound such a fault */
} BoardTest;

typedef struct {
    ARRAY(BoardTest) tests;
    IndexList telling; /* those that failed or may show a fault */
    double *own_share; /* for each property, the share of a test's variance that is true of the board around it */
} Evidence;

void evidence_clear(Evidence *evidence);

/* Takes a new or changed entry of a property. Follow it with evidence_weigh(). */
void evidence_enter(Evidence *evidence, size_t property, const LabResult *result, Time made);

/* Gives a test that names no listed product the one that the history shows for its board, as there may be no slice to
 * tell it. True if that is news; follow it with evidence_weigh() then. */
bool evidence_take_product(Evidence *evidence, const Monitor *monitor, int64_t id, const char *product);

/* Also forgets the tests of board that the production has forgotten. */
void evidence_weigh(Evidence *evidence, const Production *production, Time now);

/* By the slice's estimate alone; 0 without one. */
double evidence_estimate_risk(const Evidence *evidence, const Slice *slice, size_t property);

/* By that test alone. */
double test_risk(const BoardTest *test, const Slice *slice);

bool test_is_next_to(const BoardTest *test, const Slice *slice);

/* Sets the slice's risk, which is that of its riskiest property. */
void evidence_judge(const Evidence *evidence, const Production *production, Slice *slice);
