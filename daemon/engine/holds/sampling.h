/* When to ask the lab for a sample: once it is worth its price, which rises as the budget is spent. */
#pragma once

#include "daemon/engine/holds/evidence.h"

typedef enum { ASKED_TO_LEARN, ASKED_FOR_DOUBT, ASKED_FOR_HOLD, ASKED_BY_TIME, ASK_CAUSES } AskCause;

typedef struct {
    double credit;       /* a sample of usual worth is due at 1 */
    double usual_worth;  /* over the last week */
    double *usual_doubt; /* for each property, its deviation as a share of its value; NaN at first */
    Time last_tick, last_cut;
    ARRAY(Time) asked; /* in the last 24 hours */

    bool asking; /* since the last of those times */
    AskCause cause;
    size_t property;
    char product[PRODUCT_SIZE];
} Sampling;

/* `saved` is from sampling_save(), or NULL. */
Sampling sampling_start(const Production *production, const json_t *saved);
void sampling_clear(Sampling *sampling);
json_t *sampling_save(const Sampling *sampling);

/* Call after each tick of the production. */
void sampling_tick(Sampling *sampling, const Production *production, const Evidence *evidence);

/* The lab cut a sample then, asked or not. */
void sampling_sampled(Sampling *sampling, const Production *production, Time cut, Time now);

/* {"wanted", "reason", "since", "left_today"} */
json_t *sampling_status(const Sampling *sampling, const Production *production);
