/* Recorded changes of the plant, such as a new resin. At each, the target may jump in a way that no input shows. */
#pragma once

#include "base/json.h"

enum { MOST_CHANGES = 16 };

/* The newest ones, in their order. Zero it to start. */
typedef struct {
    size_t count;
    Time times[MOST_CHANGES];
} Changes;

/* Add them in the order of their times. */
void changes_add(Changes *changes, Time time);

/* Those that came later than that time. */
Changes changes_after(const Changes *changes, Time time);

bool changes_equal(const Changes *a, const Changes *b);

/* The prior variance of all jumps up to that time, as a share of the target's. */
double changes_variance(const Changes *changes, Time time);

json_t *changes_to_json(const Changes *changes);

/* None if it is not a list of times. */
Changes changes_from_json(const json_t *json);
