#include "daemon/engine/advice/search.h"

#include "base/random.h"

#define FINEST_STEP 0.002

enum { TRIES_FOR_ONE = 50, MOST_TRIES = 1000 };

/* A property stands in the way only if it did so among this last share of the tries, whose steps are small. */
#define CLOSE_TRIES 0.5

typedef struct {
    double settings[MOST_LEVERS];
    bool familiar;
    double harm;      /* the properties' excess beyond what each may have, summed */
    double shortfall; /* the excess of those that the levers move, summed */
    double cost;
    size_t worst; /* the property with the most harm or, with none, the most excess; or NONE */
} Candidate;

typedef struct {
    const Question *question;
    double *ceilings;    /* the excess that each property may have */
    Prospect *prospects; /* of the latest candidate */
} SettingsSearch;

void try_settings(const Question *question, const double *settings, Prospect *prospects) {
    for (size_t p = 0; p < question->properties.count; p++) {
        const Property *property = &question->properties.items[p];
        for (size_t i = 0; i < question->count; i++) {
            const double setting = question->levers[i].doubt[0] ? (double)NAN : settings[i];
            if (p == 0)
                what_if_set(property->what_if, question->levers[i].input, setting);
            else
                property_set(property, lever_input(question, i), setting);
        }
        prospects[p] = *property->unchecked ? property->now : what_if_run(property->what_if);
    }
}

/* One that is at risk whatever the levers do. What they seem to do to it is chance, and must not steer the search. */
static bool is_beyond_help(const Question *question, size_t index) {
    const Property *property = &question->properties.items[index];
    return index > 0 && !property->moved && property->now.risk > question->risk;
}

static void evaluate(const SettingsSearch *search, Candidate *candidate) {
    const Question *question = search->question;
    try_settings(question, candidate->settings, search->prospects);
    candidate->familiar = search->prospects[0].familiar;
    candidate->harm = candidate->shortfall = candidate->cost = 0;
    candidate->worst = NONE;
    double most_harm = 0, most_excess = 0;
    for (size_t p = 0; p < question->properties.count; p++) {
        const Property *property = &question->properties.items[p];
        const double excess = property_excess(property, &search->prospects[p], question->risk);
        const double harm = fmax(excess - search->ceilings[p], 0), shortfall = is_beyond_help(question, p) ? 0 : excess;
        candidate->familiar &= search->prospects[p].familiar || !property->now.familiar || !property->moved;
        candidate->harm += harm;
        candidate->shortfall += shortfall;
        if (harm > most_harm || (most_harm == 0 && shortfall > most_excess))
            candidate->worst = p;
        most_harm = fmax(most_harm, harm);
        most_excess = fmax(most_excess, shortfall);
    }
    for (size_t i = 0; i < question->count; i++)
        candidate->cost += lever_input(question, i)->adjust.cost * candidate->settings[i];
    if (question->minimize_target)
        candidate->cost = search->prospects[0].estimate.value;
}

static bool gains(const Candidate *a, const Candidate *b) {
    return a->shortfall != b->shortfall ? a->shortfall < b->shortfall : a->cost < b->cost;
}

/* First what is familiar, then what does no harm, then what is safer, then what is cheaper. */
static bool is_better(const Candidate *a, const Candidate *b) {
    if (!a->familiar || !b->familiar)
        return a->familiar;
    return a->harm != b->harm ? a->harm < b->harm : gains(a, b);
}

static void set_ceilings(const SettingsSearch *search, const double *present) {
    const Question *question = search->question;
    try_settings(question, present, search->prospects);
    for (size_t p = 0; p < question->properties.count; p++) {
        const Property *property = &question->properties.items[p];
        search->ceilings[p] = property_excess(property, &search->prospects[p], question->risk);
        if (is_beyond_help(question, p))
            search->ceilings[p] =
                fmax(search->ceilings[p], fmin(property_config(property)->limits.risk, 0.5) - question->risk);
    }
}

static Candidate first_candidate(const SettingsSearch *search, const Candidate *present) {
    Candidate first = *present;
    for (size_t i = 0; i < search->question->count; i++) {
        const Lever *lever = &search->question->levers[i];
        if (!lever->doubt[0])
            first.settings[i] = CLAMP(lever->now, lever->trusted.low, lever->trusted.high);
    }
    evaluate(search, &first);
    return first;
}

/* Random steps from the best so far, which shrink from the whole range to a small part of it. A step that fails is
 * tried the other way. */
static size_t improve(const SettingsSearch *search, Candidate *best) {
    const Question *question = search->question;
    Random random = random_seeded(1, 0);
    const size_t tries = MIN(TRIES_FOR_ONE * question->count * question->count, MOST_TRIES);
    double steps[MOST_LEVERS] = {0};
    bool mirror = false;
    size_t binding = NONE;
    for (size_t attempt = 0; attempt < tries; attempt++) {
        const double progress = (double)attempt / (double)tries;
        const double reach = best->familiar ? pow(FINEST_STEP, progress) : 1;
        Candidate next = *best;
        for (size_t i = 0; i < question->count; i++) {
            const Range range = question->levers[i].trusted;
            steps[i] = mirror ? -steps[i] : reach * (range.high - range.low) * random_normal(&random);
            if (!question->levers[i].doubt[0])
                next.settings[i] = CLAMP(best->settings[i] + steps[i], range.low, range.high);
        }
        evaluate(search, &next);
        const bool better = is_better(&next, best);
        const bool tempting = best->shortfall > 0 ? next.shortfall < best->shortfall || next.worst != best->worst
                                                  : next.cost < best->cost;
        if (!better && next.familiar && tempting && progress >= 1 - CLOSE_TRIES)
            binding = next.worst;
        mirror = !better && !mirror;
        if (better)
            *best = next;
    }
    return binding;
}

size_t search_settings(const Question *question, double *settings) {
    AUTO_FREE double *ceilings = NEW(double, question->properties.count);
    AUTO_FREE Prospect *prospects = NEW(Prospect, question->properties.count);
    const SettingsSearch search = {question, ceilings, prospects};
    Candidate present = {0};
    for (size_t i = 0; i < question->count; i++)
        present.settings[i] = question->levers[i].now;
    set_ceilings(&search, present.settings);
    Candidate best = first_candidate(&search, &present);
    const size_t binding = improve(&search, &best);
    /* The present settings may lie outside the levers' ranges, and be the only ones that do no harm to the others. */
    const bool stays = best.harm > 0 && best.worst > 0;
    memcpy(settings, stays ? present.settings : best.settings, question->count * sizeof *settings);
    return stays ? best.worst : binding;
}
