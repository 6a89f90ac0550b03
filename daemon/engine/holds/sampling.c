#include "daemon/engine/holds/sampling.h"

#include <math.h>

/* A request lapses after this long, and is then taken as met. */
#define ASKS_FOR (30 * MINUTE)
#define USUAL_MEMORY (7 * DAY)

/* Of the budget, on a usual day. The rest is there for when it matters. */
static const double USUALLY_SPENT = 2.0 / 3;

/* A sample's price, against the usual worth, falls by this share for each one that has been saved. No more than one is
 * ever owed, or a bad day would leave the next without any. */
static const double PRICE_STEP = 0.25, MOST_OWED = 1;

/* What a sample is worth that decides an even risk, against one that teaches as much as usual. */
static const double DECIDING = 1.5;

Sampling sampling_start(const Production *production, const json_t *saved) {
    const json_t *asked = json_object_get(saved, "asked");
    Sampling sampling = {.credit = json_is_object(saved) ? fmax(json_get_number(saved, "credit"), -MOST_OWED) : 0,
                         .usual_worth = fmax(json_get_number(saved, "usual_worth"), 1),
                         .usual_doubt = NEW(double, production->properties.count),
                         .last_tick = NO_TIME,
                         .last_cut = NO_TIME};
    for (size_t i = 0; i < production->properties.count; i++)
        sampling.usual_doubt[i] = NAN;
    for (size_t i = 0; i < json_array_size(asked); i++)
        PUSH(sampling.asked, json_integer_value(json_array_get(asked, i)));
    return sampling;
}

void sampling_clear(Sampling *sampling) {
    free(sampling->usual_doubt);
    free(sampling->asked.items);
}

json_t *sampling_save(const Sampling *sampling) {
    json_t *asked = json_array();
    for (size_t i = 0; i < sampling->asked.count; i++)
        json_array_append_new(asked, json_integer(sampling->asked.items[i]));
    return json_pack("{so so so}", "credit", json_from_number(sampling->credit), "usual_worth",
                     json_from_number(sampling->usual_worth), "asked", asked);
}

typedef struct {
    double worth; /* 1 for a usual sample */
    AskCause cause;
    size_t property;
} Worth;

/* A result teaches in proportion to the variance that is the models' own, and decides most where the risk is even. */
static Worth worth_of_a_sample(Sampling *sampling, const Production *production, const Evidence *evidence,
                               double fading) {
    const Slice *slice = &production->slices.items[production->slices.count - 1];
    Worth best = {0, ASKED_BY_TIME, 0};
    for (size_t i = 0; i < production->properties.count; i++) {
        const SliceEstimate *said = &slice->properties[i];
        const double doubt = pow(said->deviation / said->value, 2), share = evidence->own_share[i];
        if (!isfinite(doubt) || !(doubt > 0) || !(share > 0))
            continue;
        double *usual = &sampling->usual_doubt[i];
        *usual = isnan(*usual) ? doubt : *usual + fading * (fmin(doubt, 4 * *usual) - *usual);
        const double teaches = CLAMP(1 + (doubt / *usual - 1) / share, 0.25, 4);
        const double risk = evidence_estimate_risk(evidence, slice, i),
                     decides = 2 * DECIDING * sqrt(risk * (1 - risk));
        const AskCause cause = slice->held         ? ASKED_FOR_HOLD
                               : decides > teaches ? ASKED_FOR_DOUBT
                               : teaches > 1.5     ? ASKED_TO_LEARN
                                                   : ASKED_BY_TIME;
        if (teaches + decides > best.worth)
            best = (Worth){teaches + decides, cause, i};
    }
    return best.worth > 0 ? best : (Worth){sampling->usual_worth, ASKED_BY_TIME, 0};
}

static Time last_asked(const Sampling *sampling) {
    return sampling->asked.count ? sampling->asked.items[sampling->asked.count - 1] : NO_TIME;
}

void sampling_tick(Sampling *sampling, const Production *production, const Evidence *evidence) {
    const Monitor *lead = production->lead;
    const int budget = production->line->samples_per_day;
    const Duration passed = MIN(lead->now - sampling->last_tick, lead->config->period);
    const bool steady = lead->frame.line == LINE_RUNNING && lead->estimate.state != STATE_NO_DATA;
    sampling->last_tick = lead->now;
    sampling->asking &=
        steady && lead->now - last_asked(sampling) < ASKS_FOR && text_equal(sampling->product, lead->estimate.product);
    while (sampling->asked.count && sampling->asked.items[0] <= lead->now - DAY)
        memmove(sampling->asked.items, sampling->asked.items + 1, --sampling->asked.count * sizeof(Time));
    if (!steady || !budget || !production->slices.count)
        return;
    const double fading = fmin((double)passed / (double)USUAL_MEMORY, 1);
    const Worth now = worth_of_a_sample(sampling, production, evidence, fading);
    sampling->usual_worth += fading * (now.worth - sampling->usual_worth);
    const double usual_gap = (double)DAY / (USUALLY_SPENT * budget);
    sampling->credit = fmin(sampling->credit + (double)passed / usual_gap, budget);
    const double price = sampling->usual_worth * exp(PRICE_STEP * (1 - sampling->credit));
    /* Soon after a sample, whose result may still be out, another would tell much the same. */
    const double news =
        fmin(((double)lead->now - (double)MAX(last_asked(sampling), sampling->last_cut)) / usual_gap, 1);
    if (news * now.worth < price || sampling->asking || sampling->asked.count >= (size_t)budget)
        return;
    PUSH(sampling->asked, lead->now);
    sampling->credit = fmax(sampling->credit - 1, -MOST_OWED);
    sampling->asking = true;
    sampling->cause = now.cause;
    sampling->property = now.property;
    strcpy(sampling->product, lead->estimate.product);
}

void sampling_sampled(Sampling *sampling, const Production *production, Time cut, Time now) {
    sampling->last_cut = MAX(sampling->last_cut, cut);
    if (cut < last_asked(sampling) - slice_length(production))
        return;
    sampling->asking = false;
    if (cut > last_asked(sampling) + ASKS_FOR)
        sampling->credit =
            fmin(sampling->credit, production->line->samples_per_day * (double)(now - cut) / (double)DAY);
}

json_t *sampling_status(const Sampling *sampling, const Production *production) {
    static const char *const causes[ASK_CAUSES] = {[ASKED_TO_LEARN] =
                                                       "the models know board like this less well than usual",
                                                   [ASKED_FOR_DOUBT] = "this board is near its limit",
                                                   [ASKED_FOR_HOLD] = "a result would settle the hold on this board",
                                                   [ASKED_BY_TIME] = "the last one is getting old"};
    const json_int_t left = MAX(production->line->samples_per_day - (json_int_t)sampling->asked.count, 0);
    const bool named = sampling->asking && sampling->cause != ASKED_BY_TIME;
    return json_pack("{sb ss? ss? so sI}", "wanted", sampling->asking, "reason",
                     sampling->asking ? causes[sampling->cause] : NULL, "property",
                     named ? production->properties.items[sampling->property]->config->name : NULL, "since",
                     json_from_time(sampling->asking ? last_asked(sampling) : NO_TIME), "left_today", left);
}
