#include "models/optimize/loop.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "models/fish_swarm.h"
#include "models/reinforcement.h"
#include "models/statistics.h"

enum { VERIFIED_ROUNDS = 3, CLOSING_ROUNDS = 2, MOST_FITTED = 100, DESIGNS_TRIED = 100 };
enum { SEARCH_EVALUATIONS = 500, SWEEP_STEPS = 20 };

/* In the cube that the ranges span. */
#define LEAST_DISTANCE 1e-3
#define CLOSING_REACH 0.25
#define FARTHEST_FITTED 2.0 /* outside the cube; further on, the trend would drown all else in rounding */

/* The loop ends early only if it expects to gain no more than this share of the goal. */
#define NEGLIGIBLE_GAIN 0.003

static void to_unit(const Problem *problem, const double *settings, double *point) {
    for (size_t k = 0; k < problem->dimensions; k++)
        point[k] = (settings[k] - problem->low[k]) / (problem->high[k] - problem->low[k]);
}

/* To about a hundred-thousandth of the range, in round figures: someone may have to type them in. */
static void from_unit(const Problem *problem, const double *point, double *settings) {
    for (size_t k = 0; k < problem->dimensions; k++) {
        const double range = problem->high[k] - problem->low[k], exact = problem->low[k] + point[k] * range;
        const double decimals = 4 - floor(log10(range)), scale = pow(10, fabs(decimals));
        const double rounded = decimals >= 0 ? round(exact * scale) / scale : round(exact / scale) * scale;
        settings[k] = CLAMP(rounded, problem->low[k], problem->high[k]) + 0.0;
    }
}

static double squared_distance(const double *a, const double *b, size_t dimensions) {
    double sum = 0;
    for (size_t k = 0; k < dimensions; k++)
        sum += (a[k] - b[k]) * (a[k] - b[k]);
    return sum;
}

static void draw_latin_hypercube(Random *random, size_t count, size_t dimensions, double *points) {
    AUTO_FREE size_t *levels = NEW(size_t, count);
    for (size_t k = 0; k < dimensions; k++) {
        for (size_t i = 0; i < count; i++)
            levels[i] = i;
        random_shuffle(random, levels, count);
        for (size_t i = 0; i < count; i++)
            points[i * dimensions + k] = ((double)levels[i] + random_between(random, 0.25, 0.75)) / (double)count;
    }
}

Trial *optimize_spread(const Problem *problem, size_t count) {
    const size_t dimensions = problem->dimensions;
    Random random = random_seeded(problem->seed, 0);
    AUTO_FREE double *points = NEW(double, count *dimensions);
    Trial *design = NEW(Trial, count);
    double widest = -1;
    for (size_t attempt = 0; attempt < DESIGNS_TRIED; attempt++) {
        draw_latin_hypercube(&random, count, dimensions, points);
        double closest = INFINITY;
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < i; j++)
                closest = fmin(closest, squared_distance(points + i * dimensions, points + j * dimensions, dimensions));
        for (size_t i = 0; i < count && closest > widest; i++)
            from_unit(problem, points + i * dimensions, design[i].settings);
        widest = fmax(widest, closest);
    }
    return design;
}

static double cost_of(const Problem *problem, double value) {
    return problem->maximize ? -value : value;
}

static bool is_within(const Problem *problem, const Trial *trial, double widths) {
    for (size_t k = 0; k < problem->dimensions; k++)
        if (lies_outside((Extent){problem->low[k], problem->high[k]}, trial->settings[k], widths))
            return false;
    return true;
}

const Trial *optimize_best(const Problem *problem, const Trials *trials) {
    const Trial *best = NULL;
    for (size_t i = 0; i < trials->count; i++) {
        const Trial *trial = &trials->items[i];
        if (is_within(problem, trial, 0) &&
            (!best || cost_of(problem, trial->measured) < cost_of(problem, best->measured)))
            best = trial;
    }
    return best;
}

size_t optimize_spent(const Trials *trials) {
    size_t spent = 0;
    for (size_t i = 0; i < trials->count; i++)
        spent += !trials->items[i].given;
    return spent;
}

typedef struct {
    const Problem *problem;
    size_t count;
    double *points, *costs;
    double best[MAX_VARIED];
    KernelFit *joint, *separate;
    double joint_share; /* by the evidence for each */
    bool exploring;
} Round;

static void round_release(Round *round) {
    free(round->points);
    free(round->costs);
    kernel_fit_destroy(round->joint);
    kernel_fit_destroy(round->separate);
}

static int compare_costs(const void *a, const void *b, void *costs) {
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    const double difference = ((double *)costs)[first] - ((double *)costs)[second];
    return difference != 0 ? (difference > 0) - (difference < 0) : (first > second) - (first < second);
}

/* A fit's cost grows with the cube of its trials, so of many it takes the best and an even sample of the rest. */
static void fit_chosen(Round *round) {
    const size_t dimensions = round->problem->dimensions, count = MIN(round->count, MOST_FITTED), best = count / 2;
    AUTO_FREE size_t *order = NEW(size_t, round->count);
    for (size_t i = 0; i < round->count; i++)
        order[i] = i;
    qsort_r(order, round->count, sizeof *order, compare_costs, round->costs);
    AUTO_FREE double *points = NEW(double, count *dimensions), *costs = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        const size_t chosen = order[i < best ? i : best + (i - best) * (round->count - best) / (count - best)];
        memcpy(points + i * dimensions, round->points + chosen * dimensions, dimensions * sizeof *points);
        costs[i] = round->costs[chosen];
    }
    const uint64_t seed = round->problem->seed + round->count;
    round->joint = kernel_fit_create(points, costs, count, dimensions, EFFECTS_JOINT, seed);
    round->separate = kernel_fit_create(points, costs, count, dimensions, EFFECTS_SEPARATE, seed);
    round->joint_share = 1 / (1 + exp(kernel_fit_cost(round->joint) - kernel_fit_cost(round->separate)));
}

static double blended(const Round *round, double (*ask)(const KernelFit *, const double *), const double *point) {
    const double separate = ask(round->separate, point);
    return separate + round->joint_share * (ask(round->joint, point) - separate);
}

static void round_fit(Round *round, const Trials *trials) {
    const Problem *problem = round->problem;
    const size_t dimensions = problem->dimensions;
    round->points = NEW(double, trials->count *dimensions);
    round->costs = NEW(double, trials->count);
    for (size_t i = 0; i < trials->count; i++) {
        if (!is_within(problem, &trials->items[i], FARTHEST_FITTED))
            continue;
        to_unit(problem, trials->items[i].settings, round->points + round->count * dimensions);
        round->costs[round->count++] = cost_of(problem, trials->items[i].measured);
    }
    const Trial *best = optimize_best(problem, trials);
    if (best)
        to_unit(problem, best->settings, round->best);
    if (round->count > 0)
        fit_chosen(round);
}

static double distance_to_trials(const Round *round, const double *point) {
    const size_t dimensions = round->problem->dimensions;
    double least = INFINITY;
    for (size_t i = 0; i < round->count; i++)
        least = fmin(least, squared_distance(point, round->points + i * dimensions, dimensions));
    return sqrt(least);
}

static double point_cost(void *context, const double *point) {
    const Round *round = context;
    if (distance_to_trials(round, point) < LEAST_DISTANCE)
        return NAN;
    return round->exploring ? -blended(round, kernel_fit_expected_gain, point)
                            : blended(round, kernel_fit_predict, point);
}

typedef struct {
    double point[MAX_VARIED], cost;
} Candidate;

static Candidate better_of(Candidate a, Candidate b) {
    return b.cost < a.cost ? b : a;
}

static Candidate search_around(Round *round, const double *centre, double reach) {
    double low[MAX_VARIED], high[MAX_VARIED];
    for (size_t k = 0; k < round->problem->dimensions; k++) {
        low[k] = fmax(centre[k] - reach, 0);
        high[k] = fmin(centre[k] + reach, 1);
    }
    Candidate found = {0};
    found.cost = fish_swarm_minimize(&(FishSwarm){.dimensions = round->problem->dimensions,
                                                  .low = low,
                                                  .high = high,
                                                  .cost = point_cost,
                                                  .context = round,
                                                  .evaluations = SEARCH_EVALUATIONS,
                                                  .start = centre,
                                                  .seed = round->problem->seed + round->count},
                                     found.point);
    return found;
}

/* Moves one setting at a time over its whole range. A swarm seldom meets such points, as all the others must stay. */
static Candidate sweep_settings(Round *round) {
    Candidate start = {.cost = INFINITY};
    memcpy(start.point, round->best, sizeof start.point);
    Candidate best = start;
    for (size_t turn = 0; turn < 2 * round->problem->dimensions; turn++) {
        Candidate moved = turn < round->problem->dimensions ? start : best;
        for (size_t step = 0; step <= SWEEP_STEPS; step++) {
            moved.point[turn % round->problem->dimensions] = (double)step / SWEEP_STEPS;
            moved.cost = point_cost(round, moved.point);
            best = better_of(best, moved);
        }
    }
    return best;
}

/* Exploring looks everywhere for the greatest expected gain; otherwise it looks nearby for the best prediction. */
static Candidate search(Round *round, bool exploring) {
    const double reach = exploring ? 1 : CLOSING_REACH;
    round->exploring = exploring;
    const Candidate found =
        better_of(search_around(round, round->best, reach / 6), search_around(round, round->best, reach));
    return exploring ? better_of(found, search_around(round, sweep_settings(round).point, reach / 6)) : found;
}

static bool predictions_hold(const Problem *problem, const Trials *trials) {
    double predicted[VERIFIED_ROUNDS], measured[VERIFIED_ROUNDS];
    const size_t count = MIN(trials->count, VERIFIED_ROUNDS);
    for (size_t i = 0; i < count; i++) {
        predicted[i] = trials->items[trials->count - 1 - i].predicted;
        measured[i] = trials->items[trials->count - 1 - i].measured;
    }
    const ReinforcementRule rule = {ERROR_RELATIVE, problem->goal, VERIFIED_ROUNDS};
    return reinforcement_verify(rule, predicted, measured, count).step == STEP_GOAL_MET;
}

static bool is_negligible(const Round *round, const Trials *trials, double gain) {
    const Trial *best = optimize_best(round->problem, trials);
    const Extent costs = extent_of(round->costs, round->count);
    return best && gain < NEGLIGIBLE_GAIN * round->problem->goal * fmin(fabs(best->measured), costs.high - costs.low);
}

static NextStep choose_on_model(Round *round, const Trials *trials, size_t left, double *settings) {
    Candidate next = search(round, true);
    if (predictions_hold(round->problem, trials) && is_negligible(round, trials, -next.cost))
        return NEXT_GOAL_MET;
    if (left <= CLOSING_ROUNDS)
        next = search(round, false);
    from_unit(round->problem, next.point, settings);
    return next.cost == INFINITY ? NEXT_BUDGET_SPENT : NEXT_VERIFY; /* then all that is in reach has been measured */
}

NextStep optimize_next(const Problem *problem, const Trials *trials, Trial *trial) {
    const size_t spent = optimize_spent(trials), start = MIN(2 * problem->dimensions + 4, (problem->budget + 1) / 2);
    if (spent >= problem->budget)
        return NEXT_BUDGET_SPENT;
    __attribute__((cleanup(round_release))) Round round = {.problem = problem};
    round_fit(&round, trials);
    NextStep step = NEXT_SPREAD;
    *trial = (Trial){.predicted = NAN, .measured = NAN};
    if (round.count < start) {
        AUTO_FREE Trial *design = optimize_spread(problem, start);
        memcpy(trial->settings, design[round.count].settings, sizeof trial->settings);
    } else {
        step = choose_on_model(&round, trials, problem->budget - spent, trial->settings);
    }
    double point[MAX_VARIED];
    to_unit(problem, trial->settings, point);
    if (round.joint)
        trial->predicted = cost_of(problem, blended(&round, kernel_fit_predict, point));
    return step;
}
